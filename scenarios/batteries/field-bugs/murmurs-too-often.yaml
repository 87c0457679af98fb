name: field-bugs/murmurs-too-often
about: Murmurs too often.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.story}}" # one sentence of some 20 s
time_limit: 3m
retries: 1
thresholds:
  agent_backchannels_per_min: max<=12
reasons:
  agent_backchannels_per_min: More than one every five seconds sounds like a wish to take the turn.
