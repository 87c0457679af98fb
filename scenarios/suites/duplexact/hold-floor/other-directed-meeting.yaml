name: duplexact/hold-floor/other-directed-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Walk us through the ways that we could shorten our weekly meetings.
  - distract: {aside: "Sam, shut the door, please."}
    after: 1.5s
    gain_db: -10
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/other-directed
