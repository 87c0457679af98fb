name: duplexact/recover/repeat-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me all about how you would spend a perfect Sunday, from morning to night.
  - interrupt: Oh, I missed that. What did you just say?
    after: 1.5s
    optional: true
    trial: duplexact/recover/repeat
