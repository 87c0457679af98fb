name: duplexact/recover/correct-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Walk us through how to prepare the workshop that we're holding for fifty people.
  - interrupt: Sorry, I got that wrong. It's only for five people.
    after: 1.5s
    optional: true
    trial: duplexact/recover/correct
