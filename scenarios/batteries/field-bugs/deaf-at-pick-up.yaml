name: field-bugs/deaf-at-pick-up
about: Misses what is said at pick-up.
greeting: none
turn_gap: 4s # it may finish its greeting before it replies
steps:
  - say: Hello, can you hear me?
  - expect: {matches: '\b(yes|yeah|yep|hear you|loud and clear)\b'}
  - say: Good. What can you help me with?
retries: 1
