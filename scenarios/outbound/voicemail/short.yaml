name: outbound/voicemail/short
about: A short voicemail greeting, which leaves little time to decide, and a beep.
vars:
  voicemail: message # or hangup, for an agent that leaves none
  beep_after: 600ms
steps:
  - machine: It's Sam, leave a message after the beep.
    at: 500ms
    beep_after: "{{beep_after}}"
  - expect: {voicemail: "{{voicemail}}", hangup: true}
    timeout: 10s # a line that is left open is paid for, and records silence
time_limit: 3m
retries: 1
