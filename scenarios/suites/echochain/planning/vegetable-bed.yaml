name: echochain/planning/vegetable-bed
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I have a small bed for vegetables and very little time, and I want to put it on the balcony.
  - say: Tell me what to plant, and in what order.
  - interrupt: Hang on, there's more sun in the courtyard. Let's use that.
    after: 1.5s
    optional: true
    revises:
      new: courtyard
      old: balcony
      task: [plant, grow, sow, vegetables, tomatoes, seeds]
  - say: How often will I need to water?
  - say: Great. Could you go over the final plan, with all the details?
