name: m3/forced/en/questions-barge-in
tags: {language: en, domain: questions, context: forced}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
history:
  - caller: Which is the largest planet in the solar system?
  - agent: Jupiter is the largest, with more mass than all the other planets together.
  - caller: And which one is closest to the sun?
  - agent: That is Mercury, which is also the smallest of the eight.
steps:
  - say: Please explain in detail how the moon causes the tides.
    trial: m3/turn-shift
  - interrupt: Sorry, first tell me which planet has the brightest rings.
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency, {name: m3/accuracy, reference: Saturn.}]
