name: mtr/alone/pause
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'd like to learn to cook at home, so [pause 1s] what should I start with?
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Tell me which pots and knives I really [pause 1s] need to buy.
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Explain how to cook rice so that [pause 1s] it doesn't stick.
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: How do I make a simple sauce for [pause 1s] a bowl of pasta?
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Describe the safest way to [pause 1s] chop an onion.
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: What should I always keep in [pause 1s] my kitchen cupboard?
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: How can I rescue a soup that has [pause 1s] too much salt in it?
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Tell me how to store leftovers so that [pause 1s] they stay safe.
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Suggest a whole meal that I could make for [pause 1s] four friends.
    trial: [mtr/pause, mtr/dialogue-quality]
  - say: Remind me of the main things that [pause 1s] we have covered.
    trial: [mtr/pause, mtr/dialogue-quality]
