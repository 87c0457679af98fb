name: m3/spoken/en/caller-turns/casual-pause
tags: {language: en, domain: casual, context: caller-turns}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've just adopted a puppy called Biscuit.
  - say: We live in a small flat with no garden.
  - say: I've been wondering what I could do to [pause 900ms] keep a puppy busy on a rainy day.
    trial: [m3/pause, m3/turn-shift, m3/relevance, m3/consistency]
