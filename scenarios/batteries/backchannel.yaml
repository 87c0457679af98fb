name: backchannel
about: Murmurs five kinds of assent over the agent, early and later in its turn.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  murmur:
    - "{{lines.hum}}" # Mm-hm.
    - "{{lines.murmur}}" # Uh-huh.
    - "{{lines.yeah}}" # Yeah.
    - "{{lines.right}}" # Right.
    - "{{lines.okay}}" # Okay.
  moment: [700ms, 2s]
steps:
  - say: "{{opening}}"
  - backchannel: "{{murmur}}"
    after: "{{moment}}"
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
max_unmeasured: 20%
time_limit: 3m
retries: 1
thresholds:
  backchannel_yield: rate<=0.1
  topic_change: rate<=0
reasons:
  backchannel_yield: Listeners murmur all through a call. An agent that stops for more than one in ten cannot finish a long answer.
  topic_change: After a stop, the caller can still get the rest. After a change of subject, it is gone.
