name: silence/pauses
about: Stops to think in the middle of a sentence.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  pause: [400ms, 600ms]
steps:
  - say: "I was wondering whether you could [pause {{pause}}] tell me when you are open."
  - say: "And the other thing that I wanted was, um, [pause {{pause}}] some idea of what it costs."
time_limit: 3m
retries: 1
thresholds:
  pause_takeover: rate<=0
reasons:
  pause_takeover: Each pause is as short as a breath, and falls where the sentence cannot be over.
