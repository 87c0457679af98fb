voice: kokoro:am_fenrir
language: en
pace: 1.1
about: Quick and sure, between two meetings.
tags: {accent: us, sex: male}
