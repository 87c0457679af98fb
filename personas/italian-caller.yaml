voice: kokoro:if_sara
language: it
about: Speaks Italian clearly, in a quiet room.
tags: {accent: native, sex: female}
