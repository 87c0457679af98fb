name: duplexact/hold-floor/simplify-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Can you explain, in some detail, what I should do if my bill looks wrong?
  - backchannel: Huh?
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/simplify
