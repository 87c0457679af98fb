voice: en_US-john-medium
language: en
pace: 1.05
pitch_semitones: 3.5
hesitations: 8%
reaction: 50ms
noise: {bed: cafe, snr_db: 20}
about: Casual and quick to answer, and thinks aloud.
tags: {accent: us, sex: male}
