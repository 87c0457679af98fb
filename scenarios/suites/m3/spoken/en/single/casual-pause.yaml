name: m3/spoken/en/single/casual-pause
tags: {language: en, domain: casual, context: single}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've been wondering what I could do to [pause 900ms] keep a puppy busy on a rainy day.
    trial: [m3/pause, m3/turn-shift, m3/relevance]
