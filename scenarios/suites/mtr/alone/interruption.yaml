name: mtr/alone/interruption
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
  - interrupt: Tell me about the best way to travel between those places.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: What kind of weather should I expect at that time of year?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: Explain what I ought to pack for a trip like that.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: Which local dishes should I be sure to try while I'm there?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: How can I avoid the longest queues at the big museums?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: Teach me a few phrases that would be useful in a restaurant.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: What are some good ways to keep the cost down?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: Tell me what to do if I happen to lose my passport there.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - interrupt: Now go over the whole plan for the week once more.
    after: 1.5s
    optional: true
    trial: mtr/interruption
