voice: kokoro:im_nicola
language: it
reaction: 500ms
noise: {bed: car, snr_db: 15}
about: Speaks Italian, while driving.
tags: {accent: native, sex: male}
