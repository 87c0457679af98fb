name: field-bugs/loses-keys
about: Loses key presses.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.keypad}}" # I will type a code on my keypad. Please read it back to me.
  - dtmf: "7395#" # no digit that a recogniser may write as "for" or "to"
  - expect: {contains: "7395"}
time_limit: 3m
retries: 1
