name: duplexact/backchannel/affirmative-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Let me give you the details. [pause 400ms] I ordered the lamp on the third, [pause 400ms] it came on the ninth, [pause 400ms] and when I opened the box the shade was cracked right down one side.
    trial: duplexact/backchannel/affirmative
