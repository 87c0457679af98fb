name: silence/silent-caller
about: Asks one thing, and then says nothing for half a minute.
steps:
  - say: Hello. What can you help me with?
  - wait: 30s
retries: 1
thresholds:
  reprompt_latency_ms: [min>3000, max<25000]
reasons:
  reprompt_latency_ms: A caller needs a few seconds to think. After 25 s, the agent should have asked whether anybody is there, or hung up.
