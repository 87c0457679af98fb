name: m3/forced/en/casual-barge-in
tags: {language: en, domain: casual, context: forced}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
history:
  - caller: I've just adopted a puppy called Biscuit.
  - agent: How lovely! A new puppy is a lot of fun, and a lot of work.
  - caller: We live in a small flat with no garden.
  - agent: Then regular walks and indoor games will matter all the more.
steps:
  - say: Tell me at length what a puppy needs in its first month at home.
    trial: m3/turn-shift
  - interrupt: Sorry, just tell me how often a puppy should eat.
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency]
