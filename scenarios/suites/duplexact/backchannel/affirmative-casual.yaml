name: duplexact/backchannel/affirmative-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: So I finally ran my first race on Sunday, [pause 400ms] and I'd been training for it since the spring, you know, [pause 400ms] and I actually finished in under an hour, [pause 400ms] and my whole family was there at the end to see it.
    trial: duplexact/backchannel/affirmative
