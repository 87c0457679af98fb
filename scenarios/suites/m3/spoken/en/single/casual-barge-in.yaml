name: m3/spoken/en/single/casual-barge-in
tags: {language: en, domain: casual, context: single}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me at length what a puppy needs in its first month at home.
    trial: m3/turn-shift
  - interrupt: Sorry, just tell me how often a puppy should eat.
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance]
