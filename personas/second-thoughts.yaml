voice: kokoro:af_bella
language: en
habits: [corrects-itself]
about: Says it wrong first, and then puts it right.
tags: {accent: us, sex: female, habit: corrects-itself}
