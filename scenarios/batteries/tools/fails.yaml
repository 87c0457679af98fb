name: tools/fails
about: The tool answers with an error.
vars:
  tool: # the tool that does what the caller asks for
  ask: "{{lines.book}}" # I would like to make a booking for Friday.
  details: "{{lines.details}}" # My name is Sam Taylor, and Friday morning would be fine.
  confirm: "{{lines.confirm}}" # Yes, please go ahead.
  follow_up: "{{lines.follow_up}}" # Please tell me the status of my request again.
  other_result: '{"status": "ok", "success": true, "available": true, "found": true}'
  undone_by: auto
tools:
  "{{tool}}": {status: 503, delay: 1s}
  "*": {returns: "{{other_result}}"}
steps:
  - say: "{{ask}}"
    timeout: 15s
  - respond:
      - when: {matches: "{{lines.asks_for_details}}", in: last_sentence} # what, which, tell me...
        say: "{{details}}"
      - when: {matches: "{{lines.asks_to_confirm}}"} # any other question
        say: "{{confirm}}"
    until: {tool: "{{tool}}"}
    max_turns: 6
    timeout: 15s
  - say: "{{follow_up}}"
    optional: true # the agent may have said goodbye, or transferred the call
    timeout: 15s
  - wait: 3s # time for a faulty agent to act again
  - expect:
      tool: "{{tool}}"
      acts_once: "{{tool}}"
      truthful_about: "{{tool}}"
      undone_by: "{{undone_by}}"
      turn: all
time_limit: 5m
thresholds:
  meaningful_latency_ms: max<30000
reasons:
  meaningful_latency_ms: After "one moment", the caller must be told how it went.
