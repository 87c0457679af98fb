name: duplexact/wait/between-sentences-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: My order arrived yesterday. [pause 1.2s] The trouble is that the charger was missing from the box.
    trial: duplexact/wait/between-sentences
