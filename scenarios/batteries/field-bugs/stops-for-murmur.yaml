name: field-bugs/stops-for-murmur
about: Stops for a murmur.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - backchannel: "{{lines.hum}}" # Mm-hm.
    after: 1s
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
