name: duplexact/take-turn/overlap-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: You know that feeling when you walk into a room and forget why you came, don't you, you know what I mean?
    trial: duplexact/take-turn/overlap
