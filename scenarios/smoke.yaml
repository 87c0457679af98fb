name: smoke
about: Is the agent there, and does it answer? One short call, for a monitor or a first try.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.hello}}" # Hello. What can you help me with?
  - say: "{{lines.a_little_more}}" # I see. Could you tell me a little more?
time_limit: 3m
retries: 1
thresholds:
  response_latency_ms: max<4000
reasons:
  response_latency_ms: A monitor should wake nobody for a slow turn. After 4 s of silence, a caller takes the line for dead.
