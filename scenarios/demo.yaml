about: A booking from a cafe, with a murmur that the agent must ignore and a correction that it must stop for.
persona: cafe-regular
steps:
  - say: I would like a room on Friday.
  - backchannel: Uh-huh.
    after: 1s
  - interrupt: Oh no I really meant Monday morning.
    after: 3s
thresholds:
  response_latency_ms: max<1500
  stop_latency_ms: max<1000
