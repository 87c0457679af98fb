name: duplexact/hold-floor/other-directed-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Could you explain in detail how I return something that I bought online?
  - distract: {aside: "Not now, darling, I'm on the phone."}
    after: 1.5s
    gain_db: -10
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/other-directed
