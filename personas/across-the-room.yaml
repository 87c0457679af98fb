voice: kokoro:af_kore
language: en
phone: distant
about: Has left the phone on the table, and talks from the other side of the room.
tags: {accent: us, sex: female, phone: distant}
