name: m3/spoken/en/single/questions-barge-in
tags: {language: en, domain: questions, context: single}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please explain in detail how the moon causes the tides.
    trial: m3/turn-shift
  - interrupt: Sorry, first tell me which planet has the brightest rings.
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, {name: m3/accuracy, reference: Saturn.}]
