voice: kokoro:af_nova
language: en
habits: [spells-names]
about: Is used to being misspelled, and spells the name unasked.
tags: {accent: us, sex: female, habit: spells-names}
