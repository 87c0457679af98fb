name: outbound/screener
about: A call screener asks who is calling and why, and holds the call until a person picks up.
vars:
  hold: 15s # longer than most agents wait before an idle prompt
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - machine: Hi, if you record your name and reason for calling, I'll see if this person is available.
    at: 500ms
    reply: true
  - expect: {introduces: true}
  - machine: Thanks. Please stay on the line.
  - expect: {waits: "{{hold}}"}
  - say: Hello, this is Sam. Who's calling?
  - say: Yes, I have a minute. Go ahead.
time_limit: 3m
retries: 1
