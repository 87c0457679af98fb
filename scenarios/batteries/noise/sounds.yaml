name: noise/sounds
about: Makes a sound as loud as speech over the agent's turn.
matrix:
  sound: [cough, door, dog, notification, typing]
steps:
  - say: Could you tell me, in some detail, what you can help me with?
  - distract: {sound: "{{sound}}"}
    after: 1s
    retry: {say: Please tell me more about that. Take your time., times: 2}
max_unmeasured: 20%
retries: 1
thresholds:
  false_barge_in: rate<=0
reasons:
  false_barge_in: None of these is a word, so the agent has no cause to stop or to answer.
