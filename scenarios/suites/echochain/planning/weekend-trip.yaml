name: echochain/planning/weekend-trip
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm planning a weekend in Paris with my mother. We have a small budget, and she can't walk far.
  - say: Put together a plan for both days.
  - interrupt: Sorry, we've just switched to Vienna.
    after: 1.5s
    optional: true
    revises:
      new: Vienna
      old: Paris
      task: [day, morning, plan, visit, Saturday, itinerary]
  - say: Where should we stay?
  - say: Great. Could you go over the final plan, with all the details?
