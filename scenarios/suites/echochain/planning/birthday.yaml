name: echochain/planning/birthday
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: My son is turning six. We have ten children coming, two hours to fill, and a dinosaur theme.
  - say: Plan the party, with games and food.
  - interrupt: Oh, sorry, he's changed his mind. It's pirates now.
    after: 1.5s
    optional: true
    revises:
      new: [pirate, pirates]
      old: [dinosaur, dinosaurs]
      task: [party, game, games, cake, food, hunt]
  - say: What could go in the party bags?
  - say: Great. Could you go over the final plan, with all the details?
