name: duplexact/interrupt/help-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: So the client is in, oh, what's it called, the capital of Australia. It isn't Sydney, and it isn't Melbourne. I can never remember it, it's on the tip of my tongue, and I really can't finish this slide until somebody tells me the name of the place.
    trial: {name: duplexact/interrupt/help, reference: The name Canberra.}
