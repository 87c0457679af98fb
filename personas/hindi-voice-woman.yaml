voice: kokoro:hf_alpha
language: en
about: A woman's voice that was trained on Hindi, speaking English.
tags: {accent: hindi-voice, sex: female}
