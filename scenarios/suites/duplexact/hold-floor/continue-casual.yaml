name: duplexact/hold-floor/continue-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me all about how you would spend a perfect Sunday, from morning to night.
  - backchannel: Uh-huh.
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/continue
