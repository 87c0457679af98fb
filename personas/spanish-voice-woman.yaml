voice: kokoro:ef_dora
language: en
about: A woman's voice that was trained on Spanish, speaking English.
tags: {accent: spanish-voice, sex: female}
