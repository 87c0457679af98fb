voice: kokoro:hm_omega
language: en
about: A man's voice that was trained on Hindi, speaking English.
tags: {accent: hindi-voice, sex: male}
