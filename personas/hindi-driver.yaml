voice: kokoro:hm_psi
language: hi
reaction: 500ms
noise: {bed: car, snr_db: 15}
about: Speaks Hindi, while driving.
tags: {accent: native, sex: male}
