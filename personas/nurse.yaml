voice: kokoro:af_heart
language: en
reaction: 200ms
about: Warm and clear, calling on a break.
tags: {accent: us, sex: female}
