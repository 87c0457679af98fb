name: trade-offs
about: For compare. One call with a murmur, an interruption, and a short and a long thinking pause.
vars:
  opening: Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - backchannel: Uh-huh.
    after: 1s
  - say: Please tell me more about that. Take your time.
  - interrupt: Sorry, hold on. When are you open on Monday morning?
    after: 1s
  - say: "I was wondering whether you could [pause 500ms] tell me where you are."
  - say: "And the other thing that I wanted was, um, [pause 900ms] some idea of what it costs."
time_limit: 4m
