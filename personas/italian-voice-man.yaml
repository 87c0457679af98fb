voice: kokoro:im_nicola
language: en
about: A man's voice that was trained on Italian, speaking English.
tags: {accent: italian-voice, sex: male}
