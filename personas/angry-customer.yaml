voice: en_US-john-medium
language: en
pitch_semitones: -3.5
style: angry
noise: {bed: office, snr_db: 25}
about: Calling for the third time, and loud about it.
tags: {accent: us, sex: male}
