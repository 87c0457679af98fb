voice: kokoro:em_alex
language: es
reaction: 500ms
noise: {bed: car, snr_db: 15}
about: Speaks Spanish, while driving.
tags: {accent: native, sex: male}
