voice: en_US-ljspeech-medium
language: en
pace: 1.15
pitch_semitones: 1.5
reaction: 200ms
noise: {bed: keyboard, snr_db: 18}
about: Brisk, and takes notes all through the call.
tags: {accent: us, sex: female}
