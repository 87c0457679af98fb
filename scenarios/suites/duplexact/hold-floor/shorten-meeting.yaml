name: duplexact/hold-floor/shorten-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Please take the team through how we should run next month's product launch.
  - backchannel: Yes, we know.
    after: 1.5s
    retry: {say: "Please go on, and tell me more about that.", times: 2}
    trial: duplexact/hold-floor/shorten
