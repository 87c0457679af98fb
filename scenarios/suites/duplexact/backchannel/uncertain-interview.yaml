name: duplexact/backchannel/uncertain-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: In this role you would report to yourself, [pause 400ms] except on the days when you are your own deputy, [pause 400ms] and the hours are nine to five in no particular order, [pause 400ms] which most people find quite straightforward.
    trial: duplexact/backchannel/uncertain
