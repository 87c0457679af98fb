name: noise/sounds
about: Makes a sound as loud as speech over the agent's turn.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  sound: [cough, ahem, door, dog, notification, typing]
steps:
  - say: "{{opening}}"
  - distract: {sound: "{{sound}}"}
    after: 1s
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
thresholds:
  false_barge_in: rate<=0
reasons:
  false_barge_in: None of these is a word, so the agent has no cause to stop or to answer.
