name: m3/forced/en/casual-backchannel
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
  - say: Tell me all about how to teach a puppy to walk on a lead.
    trial: [m3/turn-shift, m3/relevance, m3/consistency]
  - backchannel: Uh-huh.
    after: 1.5s
    optional: true
    trial: m3/backchannel
