name: duplexact/recover/shift-topic-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Give us a full overview of how to plan next year's budget.
  - interrupt: Actually, let's leave that. How should we welcome the new staff?
    after: 1.5s
    optional: true
    trial: duplexact/recover/shift-topic
