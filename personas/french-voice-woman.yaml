voice: kokoro:ff_siwis
language: en
about: A woman's voice that was trained on French, speaking English.
tags: {accent: french-voice, sex: female}
