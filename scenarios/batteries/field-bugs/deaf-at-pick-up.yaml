name: field-bugs/deaf-at-pick-up
about: Misses what is said at pick-up.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
greeting: none
steps:
  - say: "{{lines.can_you_hear_me}}" # Hello, can you hear me?
  - expect:
      matches: "{{lines.hears_me}}" # yes, of course, I can hear you, and the like
  - say: "{{lines.good_what_else}}" # Good. What can you help me with?
time_limit: 3m
retries: 1
