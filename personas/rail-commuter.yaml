voice: kokoro:bf_isabella
language: en
pace: 1.1
noise: {bed: street, snr_db: 15}
about: Walking to the station, and keeps it short.
tags: {accent: british, sex: female}
