name: duplexact/recover/shorten-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please take me through setting up a new account, step by step.
  - interrupt: Wait, that's a lot. Can you say it in one sentence?
    after: 1.5s
    optional: true
    trial: duplexact/recover/shorten
