name: duplexact/hold-floor/shorten-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please describe, step by step, how you go about learning a new skill.
  - backchannel: Right, got it.
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/shorten
