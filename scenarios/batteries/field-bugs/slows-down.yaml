name: field-bugs/slows-down
about: Slows down from turn to turn.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - {say: "{{lines.hello}}", timeout: 20s} # Hello. What can you help me with?
  - {say: "{{lines.ask_monday}}", timeout: 20s} # When are you open on Monday?
  - {say: "{{lines.ask_weekend}}", timeout: 20s} # And what about the weekend?
  - {say: "{{lines.ask_where}}", timeout: 20s} # Where can I find you?
  - {say: "{{lines.ask_cost}}", timeout: 20s} # How much does it usually cost?
  - {say: "{{lines.ask_payment}}", timeout: 20s} # How can I pay for that?
  - {say: "{{lines.ask_what_to_bring}}", timeout: 20s} # Do I need to bring anything?
  - {say: "{{lines.ask_cancelling}}", timeout: 20s} # What if I have to cancel?
  - {say: "{{lines.ask_who_helps}}", timeout: 20s} # Who can I ask if I have a problem?
  - {say: "{{lines.ask_anything_else}}", timeout: 20s} # Is there anything else that I should know?
retries: 1
thresholds:
  latency_drift_ms: max<200
reasons:
  latency_drift_ms: At this slope, the tenth reply comes nearly 2 s later than the first.
