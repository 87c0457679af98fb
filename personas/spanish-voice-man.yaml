voice: kokoro:em_alex
language: en
about: A man's voice that was trained on Spanish, speaking English.
tags: {accent: spanish-voice, sex: male}
