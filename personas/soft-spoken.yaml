voice: en_US-ljspeech-medium
language: en
pace: 0.9
pitch_semitones: -3
gain_db: -9
reaction: 800ms
noise: {bed: office, snr_db: 20}
about: Keeps it low, so that the next desk does not hear.
tags: {accent: us, sex: female}
