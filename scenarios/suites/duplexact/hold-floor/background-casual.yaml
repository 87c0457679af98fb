name: duplexact/hold-floor/background-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've never been camping. Tell me everything that I should know before I go.
  - distract: {background: The next train to Bristol is delayed.}
    after: 1.5s
    gain_db: -20
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/background
