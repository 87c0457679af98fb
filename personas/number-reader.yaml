voice: kokoro:am_puck
language: en
habits: [groups-digits]
about: Reads a number off a card, a few digits at a time.
tags: {accent: us, sex: male, habit: groups-digits}
