name: field-bugs/mute-after-lookup
about: Goes mute after an interruption while it thinks, or looks something up.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.short_opening}}" # Could you tell me what you can help me with?
  - interrupt: "{{lines.interruption}}" # Sorry, hold on. When are you open on Monday morning?
    from: line_end
    after: 300ms
    retry: {say: "{{lines.short_go_on}}", times: 2} # Please tell me more about that.
  - say: "{{lines.look_up_order}}" # Could you look up the status of my latest order or booking?
  - interrupt: "{{lines.never_mind}}" # Oh no, never mind that. Where can I find you?
    from: agent_pause
    after: 900ms
    retry: {say: "{{lines.look_up_again}}", times: 2} # Could you check that once more?
time_limit: 3m
retries: 1
