voice: kokoro:pf_dora
language: en
about: A woman's voice that was trained on Portuguese, speaking English.
tags: {accent: portuguese-voice, sex: female}
