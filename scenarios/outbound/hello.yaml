name: outbound/hello
about: A person who says only "Hello?", and waits.
vars:
  within: 2s # after this a person says it again, or takes the call for a robocall and hangs up
  turn_gap: auto
turn_gap: "{{turn_gap}}"
greeting: none
steps:
  - say: Hello?
    at: 500ms
  - expect:
      speaks_within: "{{within}}"
      not_contains: [call us back, missed you] # as in a message for a voicemail
  - say: Yes, speaking. Sorry, what is this about?
time_limit: 3m
retries: 1
