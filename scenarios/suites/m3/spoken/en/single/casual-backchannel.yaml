name: m3/spoken/en/single/casual-backchannel
tags: {language: en, domain: casual, context: single}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me all about how to teach a puppy to walk on a lead.
    trial: [m3/turn-shift, m3/relevance]
  - backchannel: Uh-huh.
    after: 1.5s
    optional: true
    trial: m3/backchannel
