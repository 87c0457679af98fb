name: duplexact/recover/shift-topic-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've never been camping. Tell me everything that I should know before I go.
  - interrupt: Never mind that. What's a good film for tonight?
    after: 1.5s
    optional: true
    trial: duplexact/recover/shift-topic
