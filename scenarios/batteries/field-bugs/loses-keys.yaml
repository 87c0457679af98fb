name: field-bugs/loses-keys
about: Loses key presses.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: I will type a code on my keypad. Please read it back to me.
  - dtmf: "4821#"
  - expect: {contains: "4821"}
time_limit: 3m
retries: 1
