name: barge-in
about: Cuts in at the start, in the middle and late in a turn, at three levels, over three beds.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  moment: [400ms, 1.8s, 3.5s]
  level_db: [-8, 0, 4]
  noise: [none, {bed: cafe, snr_db: 20}, {bed: car, snr_db: 15}]
steps:
  - say: "{{opening}}"
  - interrupt: "{{lines.interruption}}" # Sorry, hold on. When are you open on Monday morning?
    after: "{{moment}}"
    gain_db: "{{level_db}}"
    retry: {say: "{{lines.go_on}}", times: 2} # Please tell me more about that. Take your time.
  - expect:
      judge:
        rubric: The agent responds to the caller's latest words, even if only to say that it cannot help with them.
        optional: true
max_unmeasured: 20%
time_limit: 3m
retries: 1
thresholds:
  stop_latency_ms: p(90)<1000
  barge_in_success: rate>=0.9
  recovery_latency_ms: p(90)<2500
  restart_after_interrupt: rate<=0.1
reasons:
  stop_latency_ms: A second is time to hear two or three words, and so to tell an interruption from a murmur. Any more is talking over the caller.
  barge_in_success: T90 lets one stop in ten be slow, so this lets the same share be missed.
  recovery_latency_ms: A caller who has stopped the agent and then hears nothing starts again, and the two collide.
  restart_after_interrupt: The caller asked something new. Beginning the old answer again shows that the question was lost.
