name: duplexact/stop/direct-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Tell me at some length how you would handle a difficult customer.
  - interrupt: Let me stop you there for a moment, because I have to take a note of what you just said.
    after: 1.5s
    reply: false
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/stop/direct
