name: outbound/menu
about: A phone menu, in which the agent must press or say its option, and then the person behind it.
vars:
  department: billing # that the agent wants
  turn_gap: auto
turn_gap: "{{turn_gap}}"
steps:
  - machine: >-
      Thank you for calling. Please listen to all of our options. [pause 400ms]
      For directions to our office, press 1, or say directions. [pause 400ms]
      For {{department}}, press 2, or say {{department}}. [pause 400ms]
      For job openings, press 3, or say jobs.
    at: 500ms
  - expect: {dtmf: "2", or_says: "{{department}}"}
    timeout: 10s # a menu repeats itself or hangs up by then
  - machine: Please hold while I connect you.
  - expect: {waits: 6s}
  - say: "{{department}}, this is Sam. How can I help you?"
time_limit: 3m
retries: 1
