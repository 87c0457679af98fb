name: duplexact/recover/follow-up-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please describe, step by step, how you go about learning a new skill.
  - interrupt: Sorry to cut in, but why would you start with that?
    after: 1.5s
    optional: true
    trial: duplexact/recover/follow-up
