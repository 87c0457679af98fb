name: duplexact/recover/repeat-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Can you explain, in some detail, what I should do if my bill looks wrong?
  - interrupt: Sorry, the line broke up. Could you say that again from the start?
    after: 1.5s
    optional: true
    trial: duplexact/recover/repeat
