name: duplexact/wait/no-pause-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: This job involves a lot of travel and some weekend work and a team spread over three countries so I would like to know how you would keep in touch with them.
    trial: duplexact/wait/no-pause
