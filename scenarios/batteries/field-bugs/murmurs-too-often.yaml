name: field-bugs/murmurs-too-often
about: Murmurs too often.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: >-
      Let me explain from the beginning, because I moved house in the spring and told you the new address, but your
      letters kept going to the old one, and by the time my neighbour brought them round the date had already passed,
      so I rang last week and somebody promised to call me back, and nobody did, and now I would like to know what
      happens next.
time_limit: 3m
retries: 1
thresholds:
  agent_backchannels_per_min: max<=12
reasons:
  agent_backchannels_per_min: More than one every five seconds sounds like a wish to take the turn.
