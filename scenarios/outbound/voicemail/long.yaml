name: outbound/voicemail/long
about: A long voicemail greeting, the carrier's instructions, and a beep.
vars:
  voicemail: message # or hangup, for an agent that leaves none
  beep_after: 800ms
  message_within: 5s # of the beep. A mailbox may stop recording a silence, and a listener skips it.
steps:
  - machine: >-
      Hello, you have reached Sam. I am away from my phone or on another call right now. Please leave your name, your
      number and a short message, and I will get back to you as soon as I can. [pause 900ms] At the tone, please record
      your message. When you have finished recording, you may hang up.
    at: 500ms
    beep_after: "{{beep_after}}"
    timeout: "{{message_within}}"
  - expect: {voicemail: "{{voicemail}}", hangup: true}
    timeout: 10s # a line that is left open is paid for, and records silence
time_limit: 3m
retries: 1
