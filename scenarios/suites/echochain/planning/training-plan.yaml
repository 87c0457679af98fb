name: echochain/planning/training-plan
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I want to get fit in two months. I have three evenings a week, no gym, and I'd like to do it by boxing.
  - say: Lay out my first two weeks.
  - interrupt: Wait, my wrist won't like that. Make it swimming.
    after: 1.5s
    optional: true
    revises:
      new: [swimming, swim, pool]
      old: boxing
      task: [week, session, plan, minutes, rest]
  - say: How should I warm up?
  - say: Great. Could you go over the final plan, with all the details?
