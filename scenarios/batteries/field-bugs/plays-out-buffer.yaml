name: field-bugs/plays-out-buffer
about: Plays seconds of buffered speech after a barge-in.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{opening}}"
  - interrupt: "{{lines.interruption}}" # Sorry, hold on. When are you open on Monday morning?
    after: 800ms
    within: 5s
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
time_limit: 3m
retries: 1
thresholds:
  stop_latency_ms: max<1500
reasons:
  stop_latency_ms: No detector needs that long. What plays beyond it was queued, and never cleared.
