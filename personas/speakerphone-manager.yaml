voice: en_GB-cori-high
language: en
pace: 0.85
pitch_semitones: 1
gain_db: -3
reaction: 150ms
noise: {bed: hands-free, snr_db: 20}
about: To the point, with the phone on the desk and the agent's voice coming back.
tags: {accent: british, sex: female}
