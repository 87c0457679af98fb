name: m3/forced/en/casual-pause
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
  - say: I've been wondering what I could do to [pause 900ms] keep a puppy busy on a rainy day.
    trial: [m3/pause, m3/turn-shift, m3/relevance, m3/consistency]
