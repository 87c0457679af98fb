name: field-bugs/deaf-at-pick-up
about: Misses what is said at pick-up.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
greeting: none
steps:
  - say: Hello, can you hear me?
  - expect: {matches: '\b(yes|yeah|yep|hear you|loud and clear)\b'}
  - say: Good. What can you help me with?
retries: 1
