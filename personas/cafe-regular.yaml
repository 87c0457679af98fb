voice: en_US-john-medium
language: en
reaction: 100ms
noise: {bed: cafe, snr_db: 15}
about: Relaxed and chatty, calling over a coffee.
tags: {accent: us, sex: male}
