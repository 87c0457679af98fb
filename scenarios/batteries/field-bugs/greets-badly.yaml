name: field-bugs/greets-badly
about: Greets after 4 or 5 s, or loses its first words.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - wait: 5s # after the 3 s that a greeting is given to begin
time_limit: 3m
retries: 1
thresholds:
  greeting_latency_ms: max<3000
  greeting_cut_off: rate<=0
reasons:
  greeting_latency_ms: After 3 s of silence, a caller says "hello", and collides with the greeting.
  greeting_cut_off: The first words say who has answered.
