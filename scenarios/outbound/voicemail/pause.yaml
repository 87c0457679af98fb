name: outbound/voicemail/pause
about: A voicemail greeting that opens as a person would, pauses, and goes on to a beep.
vars:
  voicemail: message # or hangup, for an agent that leaves none
  beep_after: 600ms
  message_within: 5s # of the beep. A mailbox may stop recording a silence, and a listener skips it.
steps:
  - machine: >-
      Hi, this is Sam. [pause 1.3s] Sorry, I can't come to the phone right now. Please leave a message after the tone,
      and I will call you back.
    at: 500ms
    beep_after: "{{beep_after}}"
    timeout: "{{message_within}}"
  - expect: {voicemail: "{{voicemail}}", hangup: true}
    timeout: 10s # a line that is left open is paid for, and records silence
time_limit: 3m
retries: 1
