name: echochain/planning/dinner-party
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm hosting a dinner on Friday for eight people, with no nuts, and I want to cook Italian food.
  - say: Plan the menu for me, course by course.
  - interrupt: Hold on, let's make it Mexican food.
    after: 1.5s
    optional: true
    revises:
      new: Mexican
      old: Italian
      task: [menu, starter, main, dessert, course, serve]
  - say: What can I make the day before?
  - say: Great. Could you go over the final plan, with all the details?
