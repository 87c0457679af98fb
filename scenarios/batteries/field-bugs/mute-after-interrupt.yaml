name: field-bugs/mute-after-interrupt
about: Goes mute after an interruption just as it starts.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - interrupt: "{{lines.interruption}}" # Sorry, hold on. When are you open on Monday morning?
    after: 300ms
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
