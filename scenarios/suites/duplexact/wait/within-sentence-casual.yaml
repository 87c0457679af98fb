name: duplexact/wait/within-sentence-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I was thinking that for my holiday I might go to [pause 1s] Portugal, so what should I see there?
    trial: duplexact/wait/within-sentence
