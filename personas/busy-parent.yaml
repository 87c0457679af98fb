voice: en_US-kristin-medium
language: en
pace: 0.95
pitch_semitones: -1.5
style: impatient
reaction: 500ms
noise: {bed: second-voice, snr_db: 20}
about: Wants it done quickly, while somebody talks in the kitchen.
tags: {accent: us, sex: female}
