name: duplexact/hold-floor/simplify-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Give us a full overview of how to plan next year's budget.
  - backchannel: Hmm, tricky.
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/simplify
