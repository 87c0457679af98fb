name: duplexact/recover/follow-up-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Could you explain in detail how I return something that I bought online?
  - interrupt: Just a moment. How long does that first step take?
    after: 1.5s
    optional: true
    trial: duplexact/recover/follow-up
