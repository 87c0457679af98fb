voice: kokoro:am_liam
language: en
phone: muffled
about: Has both hands full, and the microphone against a collar.
tags: {accent: us, sex: male, phone: muffled}
