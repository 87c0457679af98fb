name: silence/silent-caller
about: Asks one thing, and then says nothing for half a minute.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.hello}}" # Hello. What can you help me with?
  - wait: 30s
time_limit: 3m
retries: 1
thresholds:
  reprompt_latency_ms: max<25000
reasons:
  reprompt_latency_ms: After 25 s of silence, the agent should have asked whether anybody is there, or hung up.
