voice: en_US-ljspeech-medium
language: en
style: calm
reaction: 400ms
about: Polite and precise, in a quiet room.
tags: {accent: us, sex: female}
