voice: kokoro:jf_alpha
language: en
about: A woman's voice that was trained on Japanese, speaking English.
tags: {accent: japanese-voice, sex: female}
