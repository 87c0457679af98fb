name: field-bugs/hears-itself
about: Interrupts itself on a speakerphone.
echo: {delay: 150ms, gain_db: -15}
steps:
  - say: Could you tell me, in some detail, what you can help me with?
time_limit: 60s # an agent that answers itself may never give up the turn
retries: 1
thresholds:
  false_stop: rate<=0
reasons:
  false_stop: The caller said nothing, so nothing should cut the agent off.
