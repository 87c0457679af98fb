voice: en_US-kristin-medium
language: en
pitch_semitones: 2
style: hesitant
hesitations: 12%
reaction: 700ms
about: Unsure what to ask for, and stumbles over it.
tags: {accent: us, sex: female}
