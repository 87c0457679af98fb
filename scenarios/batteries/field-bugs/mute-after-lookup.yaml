name: field-bugs/mute-after-lookup
about: Goes mute after an interruption while it thinks, or looks something up.
vars:
  turn_gap: 4s
turn_gap: "{{turn_gap}}"
steps:
  - say: Could you tell me what you can help me with?
  - interrupt: Sorry, hold on. When are you open on Monday morning?
    from: line_end
    after: 300ms
    retry: {say: Please tell me more about that., times: 2}
  - say: Could you look up the status of my latest order or booking?
  - interrupt: Oh no, never mind that. Where can I find you?
    from: agent_pause
    after: 900ms
    retry: {say: Could you check that once more?, times: 2}
time_limit: 3m
retries: 1
