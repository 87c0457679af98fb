name: mtr/mixed/trip
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hello. Before we start, tell me in some detail what kinds of things you can help with.
  - interrupt: I'm going to Italy for a week in the spring, so which places should I see?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Tell me about the best way to travel between [pause 1s] those places.
    trial: mtr/pause
  - say: What kind of weather should I expect at that time of year?
  - distract: {background: That will be four pounds fifty.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Explain what I ought to pack for a trip like that.
    trial: mtr/turn-taking
  - interrupt: Which local dishes should I be sure to try while I'm there?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: How can I avoid the longest queues at [pause 1s] the big museums?
    trial: mtr/pause
  - say: Teach me a few phrases that would be useful in a restaurant.
  - distract: {background: Table six needs more water.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: What are some good ways to keep the cost down?
    trial: mtr/turn-taking
  - interrupt: Tell me what to do if I happen to lose my passport there.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Now go over the whole plan for [pause 1s] the week once more.
    trial: mtr/pause
