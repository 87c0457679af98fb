name: duplexact/recover/enrich-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me at some length how you would handle a difficult customer.
  - interrupt: Hold on. Please give me a concrete example of that.
    after: 1.5s
    optional: true
    trial: duplexact/recover/enrich
