voice: kokoro:am_michael
language: en
reaction: 300ms
about: Steady and plain, and wants a straight answer.
tags: {accent: us, sex: male}
