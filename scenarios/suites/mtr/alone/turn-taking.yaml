name: mtr/alone/turn-taking
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I want to start a small vegetable garden, so where should I begin?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: How do I work out whether my soil is good enough for that?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: Which vegetables would be the easiest for a complete beginner?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: Explain how I should go about sowing the first seeds.
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: Tell me how much water they will need in the summer months.
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: What can I do to keep away the slugs and snails?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: Describe how I would make my own compost at home.
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: How will I know that the vegetables are ready to pick?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: What should I do with the garden when the winter comes?
    trial: [mtr/turn-taking, mtr/dialogue-quality]
  - say: Please sum up the most important things that you have told me.
    trial: [mtr/turn-taking, mtr/dialogue-quality]
