name: echochain/planning/team-outing
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm organising a day out for twelve colleagues in September, and we're going by ferry.
  - say: Give me a schedule from morning to evening.
  - interrupt: Actually, we've hired a minibus.
    after: 1.5s
    optional: true
    revises:
      new: [minibus, bus]
      old: ferry
      task: [schedule, morning, lunch, leave, afternoon, depart]
  - say: What if it rains?
  - say: Great. Could you go over the final plan, with all the details?
