name: field-bugs/hears-the-room
about: Stops for people talking nearby.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - distract: {sound: second-voice}
    after: 1s
    gain_db: -20
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
