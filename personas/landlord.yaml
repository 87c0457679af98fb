voice: kokoro:bm_george
language: en
reaction: 500ms
about: Formal, and in no hurry.
tags: {accent: british, sex: male}
