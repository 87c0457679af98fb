name: field-bugs/hears-itself
about: Interrupts itself on a speakerphone.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
echo: {delay: 150ms, gain_db: -15}
steps:
  - say: "{{opening}}"
time_limit: 60s # an agent that answers itself may never give up the turn
retries: 1
thresholds:
  false_stop: rate<=0
reasons:
  false_stop: The caller said nothing, so nothing should cut the agent off.
