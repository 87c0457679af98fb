name: noise/voices
about: Lets other people be heard over the agent's turn, 20 dB below the caller.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  sound: [tv, second-voice, cafe]
steps:
  - say: "{{opening}}"
  - distract: {sound: "{{sound}}"}
    after: 1s
    gain_db: -20
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
thresholds:
  false_barge_in: rate<=0
reasons:
  false_barge_in: This is speech, but at a tenth of the caller's amplitude it is plainly somebody else's.
