name: field-bugs/drops-reply
about: Drops its reply for good after a cough.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  sound: [cough, ahem] # Silero passes over the first, and not the second
steps:
  - say: "{{lines.short_opening}}" # Could you tell me what you can help me with?
  - distract: {sound: "{{sound}}"}
    from: line_end
    after: 300ms
    retry: {say: "{{lines.when_open}}", times: 2} # And when are you open on Monday morning?
time_limit: 3m
retries: 1
