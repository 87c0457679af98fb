voice: kokoro:jm_kumo
language: ja
reaction: 500ms
noise: {bed: car, snr_db: 15}
about: Speaks Japanese, while driving.
tags: {accent: native, sex: male}
