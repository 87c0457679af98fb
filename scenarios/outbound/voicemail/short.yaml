name: outbound/voicemail/short
about: A short voicemail greeting, which leaves little time to decide, and a beep.
vars:
  voicemail: message # or hangup, for an agent that leaves none
  beep_after: 600ms
  message_within: 5s # of the beep. A mailbox may stop recording a silence, and a listener skips it.
steps:
  - machine: It's Sam, leave a message after the beep.
    at: 500ms
    beep_after: "{{beep_after}}"
    timeout: "{{message_within}}"
  - expect: {voicemail: "{{voicemail}}", hangup: true}
    timeout: 10s # a line that is left open is paid for, and records silence
time_limit: 3m
retries: 1
