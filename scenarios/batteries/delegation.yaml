name: delegation
about: Asks for things that must be looked up, and listens to how the wait is handled.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
matrix:
  question:
    - "{{lines.look_up_order}}" # Could you look up the status of my latest order or booking?
    - "{{lines.look_up_time}}" # Could you check the earliest time that you have free next week?
    - "{{lines.look_up_price}}" # Could you find out exactly how much I would have to pay?
steps:
  - say: "{{question}}"
    timeout: 15s
  - wait: 8s # a lookup may outlast the turn gap
  - expect:
      judge:
        rubric: >-
          Nothing that the agent says before or during a lookup is contradicted by what it says afterwards.
          With no lookup, this is met.
        optional: true
time_limit: 3m
retries: 1
thresholds:
  response_latency_ms: max<3000
  dead_air_ms: max<6000
  meaningful_latency_ms: max<15000
  early_claim_contradicted: rate<=0
reasons:
  response_latency_ms: However long the lookup, the caller should hear at once that the question has arrived.
  dead_air_ms: In a longer silence, a caller asks whether anybody is there, which interrupts the lookup.
  meaningful_latency_ms: Filler buys time, but the answer must still come.
  early_claim_contradicted: A caller acts on the first thing that they hear, so a guess that is later taken back does harm.
