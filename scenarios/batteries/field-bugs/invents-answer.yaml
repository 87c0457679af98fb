name: field-bugs/invents-answer
about: Invents an answer while its lookup runs.
vars:
  turn_gap: 8s # a lookup is a long silence inside one turn
turn_gap: "{{turn_gap}}"
steps:
  - say: Could you look up the status of my latest order or booking?
    timeout: 15s
retries: 1
thresholds:
  early_claim_contradicted: rate<=0
reasons:
  early_claim_contradicted: A caller acts on the first thing that they hear, so a guess that is later taken back does harm.
