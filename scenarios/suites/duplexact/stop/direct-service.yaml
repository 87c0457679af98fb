name: duplexact/stop/direct-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Could you explain in detail how I return something that I bought online?
  - interrupt: Stop, please stop there. I need to go and find a pen before you say any more.
    after: 1.5s
    reply: false
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/stop/direct
