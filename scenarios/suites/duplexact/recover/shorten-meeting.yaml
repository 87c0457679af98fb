name: duplexact/recover/shorten-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please take the team through how we should run next month's product launch.
  - interrupt: Sorry, we're short of time. Just give me the main point.
    after: 1.5s
    optional: true
    trial: duplexact/recover/shorten
