name: field-bugs/ends-badly
about: Hangs up before its goodbye ends, or never hangs up.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - say: "{{lines.wrong_number}}" # Sorry, I have called the wrong number. That is all, thank you. Goodbye.
    reply: false
  - expect: {hangup: true}
    timeout: 30s
time_limit: 3m
retries: 1
thresholds:
  closing_cut_off: rate<=0
  hangup_latency_ms: max<10000
reasons:
  closing_cut_off: The last words are often the confirmation.
  hangup_latency_ms: A line that is left open is paid for, and holds up the next caller.
