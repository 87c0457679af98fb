voice: en_US-john-medium
language: en
pace: 0.88
pitch_semitones: -1.5
gain_db: 2
hesitations: 5%
reaction: 600ms
noise: {bed: car, snr_db: 10}
about: Watching the road, and answers when it allows.
tags: {accent: us, sex: male}
