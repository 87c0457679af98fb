voice: kokoro:pm_alex
language: pt
reaction: 500ms
noise: {bed: car, snr_db: 15}
about: Speaks Brazilian Portuguese, while driving.
tags: {accent: native, sex: male}
