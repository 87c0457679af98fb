name: duplexact/take-turn/delayed-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: We can ship late with every feature, or on time with half of them. Think it over, and tell me which you'd pick.
    trial: duplexact/take-turn/delayed
