name: echochain/planning/meal-prep
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I need five packed lunches for the week. They must be cheap, need no reheating, and be built around chicken.
  - say: Give me the five lunches, and a shopping list.
  - interrupt: Actually, I'm off meat. Use lentils.
    after: 1.5s
    optional: true
    revises:
      new: [lentils, lentil]
      old: chicken
      task: [lunch, lunches, salad, wrap, shopping, Monday]
  - say: How long will they keep?
  - say: Great. Could you go over the final plan, with all the details?
