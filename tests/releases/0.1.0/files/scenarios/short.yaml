turn_gap: 800ms
steps:
  - say: I would like a room on Friday.
  - interrupt: Oh no I really meant Monday morning.
    after: 600ms
    optional: true
thresholds:
  response_latency_ms: max<3000
