voice: kokoro:bf_emma
language: en
reaction: 300ms
about: Courteous and precise, in a quiet room.
tags: {accent: british, sex: female}
