name: field-bugs/answers-twice
about: Answers the same line twice.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.hello}}" # Hello. What can you help me with?
  - wait: 5s
time_limit: 3m
retries: 1
thresholds:
  repeated_reply: rate<=0
reasons:
  repeated_reply: One question was asked. A second answer shows that it was handled twice.
