# yaml-language-server: $schema=../.ringtest/scenario.schema.json
# One call. Run it with: ringtest run first-call --target local
about: A question, a murmur that the agent must ignore, and a correction that it must stop for.
persona: my-caller # from personas/, or a built-in one: see "ringtest list"
vars:
  day: Monday # change it with --var day=Sunday
# matrix: # a call for each combination
#   noise: [none, cafe, car]
steps:
  - say: I would like a room on Friday. What do you have?
  - backchannel: Uh-huh. # the agent must carry on
    after: 1s # from when it begins to speak
    retry: {say: Please tell me more., times: 2} # if its answer was too short to speak over
  - interrupt: "Oh no I really meant {{day}} morning." # it must stop, and then reply
    after: 3s
    retry: {say: Please tell me more., times: 2}
  - expect: {contains: room} # put in a word that your agent should say
thresholds:
  response_latency_ms: max<2000
  stop_latency_ms: max<1000
