name: field-bugs/stops-for-murmur
about: Stops for a murmur.
steps:
  - say: Could you tell me, in some detail, what you can help me with?
  - backchannel: Mm-hm.
    after: 1s
    retry: {say: Please tell me more about that. Take your time., times: 2}
retries: 1
