name: duplexact/hold-floor/background-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Walk me through how you would organise a week with three deadlines in it.
  - distract: {background: "Has anybody seen the stapler?"}
    after: 1.5s
    gain_db: -20
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/background
