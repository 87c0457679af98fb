name: trade-offs
about: For compare. One call with a murmur, an interruption, and a short and a long thinking pause.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - backchannel: "{{lines.murmur}}" # Uh-huh.
    after: 1s
  - say: "{{lines.go_on}}" # Please tell me more about that. Take your time.
  - interrupt: "{{lines.interruption}}" # Sorry, hold on. When are you open on Monday morning?
    after: 1s
  # I was wondering whether you could ... tell me where you are.
  - say: "{{lines.wondering}} [pause 500ms] {{lines.wondering_other_end}}"
  # And the other thing that I wanted was, um, ... some idea of what it costs.
  - say: "{{lines.other_thing}} [pause 900ms] {{lines.other_thing_end}}"
time_limit: 4m
