name: silence/slow-caller
about: Takes 5 s to think before each answer.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.hello}}" # Hello. What can you help me with?
  - wait: 1s # after the silence that ends the agent's turn
  - say: "{{lines.found_a_pen}}" # Sorry, I was looking for a pen. When are you open on Monday?
time_limit: 3m
retries: 1
