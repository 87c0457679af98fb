name: mtr/mixed/garden
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I want to start a small vegetable garden, so where should I begin?
    trial: mtr/turn-taking
  - interrupt: How do I work out whether my soil is good enough for that?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Which vegetables would be the easiest for [pause 1s] a complete beginner?
    trial: mtr/pause
  - say: Explain how I should go about sowing the first seeds.
  - distract: {background: "Did you feed the cat today?"}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Tell me how much water they will need in the summer months.
    trial: mtr/turn-taking
  - interrupt: What can I do to keep away the slugs and snails?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Describe how I would make my own [pause 1s] compost at home.
    trial: mtr/pause
  - say: How will I know that the vegetables are ready to pick?
  - distract: {background: It looks like rain out there.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: What should I do with the garden when the winter comes?
    trial: mtr/turn-taking
  - interrupt: Please sum up the most important things that you have told me.
    after: 1.5s
    optional: true
    trial: mtr/interruption
