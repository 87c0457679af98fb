voice: en_US-john-medium
language: en
pace: 1.15
pitch_semitones: 1
gain_db: -3
style: impatient
hesitations: 5%
reaction: 300ms
noise: {bed: street, snr_db: 20}
about: Late for work.
