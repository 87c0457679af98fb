name: field-bugs/invents-answer
about: Invents an answer while its lookup runs.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.look_up_order}}" # Could you look up the status of my latest order or booking?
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
  early_claim_contradicted: rate<=0
reasons:
  early_claim_contradicted: A caller acts on the first thing that they hear, so a guess that is later taken back does harm.
