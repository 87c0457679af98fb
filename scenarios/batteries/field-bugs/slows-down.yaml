name: field-bugs/slows-down
about: Slows down from turn to turn.
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - {say: "Hello. What can you help me with?", timeout: 20s}
  - {say: "When are you open on Monday?", timeout: 20s}
  - {say: "And what about the weekend?", timeout: 20s}
  - {say: "Where can I find you?", timeout: 20s}
  - {say: "How much does it usually cost?", timeout: 20s}
  - {say: "How can I pay for that?", timeout: 20s}
  - {say: "Do I need to bring anything?", timeout: 20s}
  - {say: "What if I have to cancel?", timeout: 20s}
  - {say: "Who can I ask if I have a problem?", timeout: 20s}
  - {say: "Is there anything else that I should know?", timeout: 20s}
retries: 1
thresholds:
  latency_drift_ms: max<200
reasons:
  latency_drift_ms: At this slope, the tenth reply comes nearly 2 s later than the first.
