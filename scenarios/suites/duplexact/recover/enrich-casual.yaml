name: duplexact/recover/enrich-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'd love to start baking bread. Talk me through it from the beginning.
  - interrupt: Sorry, could you give me a lot more detail on that first part?
    after: 1.5s
    optional: true
    trial: duplexact/recover/enrich
