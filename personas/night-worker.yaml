voice: kokoro:af_aoede
language: en
habits: [trails-off]
reaction: 700ms
about: Tired, and trails off at the end of a line.
tags: {accent: us, sex: female, habit: trails-off}
