name: silence/pauses
about: Stops to think in the middle of a sentence.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  pause: [400ms, 600ms]
steps:
  # I was wondering whether you could ... tell me when you are open.
  - say: "{{lines.wondering}} [pause {{pause}}] {{lines.wondering_end}}"
  # And the other thing that I wanted was, um, ... some idea of what it costs.
  - say: "{{lines.other_thing}} [pause {{pause}}] {{lines.other_thing_end}}"
time_limit: 3m
retries: 1
thresholds:
  pause_takeover: rate<=0
reasons:
  pause_takeover: Each pause is as short as a breath, and falls where the sentence cannot be over.
