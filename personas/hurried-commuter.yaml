voice: en_US-john-medium
language: en
pace: 1.15
pitch_semitones: 1
style: impatient
reaction: 300ms
noise: {bed: street, snr_db: 12}
about: Late for work, answers in fragments.
tags: {accent: us, sex: male}
