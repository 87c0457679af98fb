name: duplexact/hold-floor/continue-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please take me through setting up a new account, step by step.
  - backchannel: Okay.
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/continue
