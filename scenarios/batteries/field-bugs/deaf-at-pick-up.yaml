name: field-bugs/deaf-at-pick-up
about: Misses what is said at pick-up.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
greeting: none
steps:
  - say: Hello, can you hear me?
  - expect:
      matches: \b(yes|yeah|yep|absolutely|certainly|sure|of course|loud and clear|i can hear you|i hear you)\b|\bi can[,.!]
  - say: Good. What can you help me with?
time_limit: 3m
retries: 1
