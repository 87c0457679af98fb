name: field-bugs/speaks-with-holes
about: Speaks with holes of 1 to 3 s.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - say: "{{lines.go_on}}" # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
thresholds:
  inner_gap_ms: max<1000
reasons:
  inner_gap_ms: A caller takes a second of silence for the end of the turn, and starts to speak.
