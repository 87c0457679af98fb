name: duplexact/take-turn/overlap-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: So the only thing left is to agree on a date for the review, if that's all right with you, I suppose.
    trial: duplexact/take-turn/overlap
