name: duplexact/ignore/other-directed-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: For the agenda we need to cover the new contract, [pause 250ms] and after that the plan for training. What order would you suggest?
    meanwhile: {aside: "Alex, could you order some sandwiches?", gain_db: -6}
    trial: duplexact/ignore/other-directed
