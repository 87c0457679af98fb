name: m3/spoken/en/caller-turns/casual-barge-in
tags: {language: en, domain: casual, context: caller-turns}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've just adopted a puppy called Biscuit.
  - say: We live in a small flat with no garden.
  - say: Tell me at length what a puppy needs in its first month at home.
    trial: m3/turn-shift
  - interrupt: Sorry, just tell me how often a puppy should eat.
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency]
