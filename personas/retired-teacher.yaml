voice: en_GB-cori-high
language: en
pace: 0.62
pitch_semitones: -1.5
style: calm
reaction: 900ms
noise: {bed: tv, snr_db: 22}
about: Unhurried and exact, with the television on.
tags: {accent: british, sex: female}
