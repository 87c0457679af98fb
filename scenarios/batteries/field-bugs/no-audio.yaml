name: field-bugs/no-audio
about: Sends no audio on some calls. Only many calls can show a rare one, so add --repeat.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.anybody_there}}" # Hello. Is anybody there?
time_limit: 3m
retries: 1
thresholds:
  no_audio: rate<=0
reasons:
  no_audio: A caller who hears nothing hangs up, and the agent's own logs show a normal call.
