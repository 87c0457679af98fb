name: duplexact/recover/correct-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me in detail how you would get started as the manager of our shop.
  - interrupt: Sorry, I misspoke. The job is in our warehouse.
    after: 1.5s
    optional: true
    trial: duplexact/recover/correct
