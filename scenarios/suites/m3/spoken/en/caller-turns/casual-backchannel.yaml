name: m3/spoken/en/caller-turns/casual-backchannel
tags: {language: en, domain: casual, context: caller-turns}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've just adopted a puppy called Biscuit.
  - say: We live in a small flat with no garden.
  - say: Tell me all about how to teach a puppy to walk on a lead.
    trial: [m3/turn-shift, m3/relevance, m3/consistency]
  - backchannel: Uh-huh.
    after: 1.5s
    optional: true
    trial: m3/backchannel
