voice: kokoro:bm_fable
language: en
reaction: 200ms
about: Friendly and brief, between customers.
tags: {accent: british, sex: male}
