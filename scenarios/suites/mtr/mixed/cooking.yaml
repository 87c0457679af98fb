name: mtr/mixed/cooking
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'd like to learn to cook at home, so [pause 1s] what should I start with?
    trial: mtr/pause
  - say: Tell me which pots and knives I really need to buy.
  - distract: {background: "Could somebody open a window?"}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Explain how to cook rice so that it doesn't stick.
    trial: mtr/turn-taking
  - interrupt: How do I make a simple sauce for a bowl of pasta?
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Describe the safest way to [pause 1s] chop an onion.
    trial: mtr/pause
  - say: What should I always keep in my kitchen cupboard?
  - distract: {background: I left my keys in the car.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: How can I rescue a soup that has too much salt in it?
    trial: mtr/turn-taking
  - interrupt: Tell me how to store leftovers so that they stay safe.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: Suggest a whole meal that I could make for [pause 1s] four friends.
    trial: mtr/pause
  - say: Remind me of the main things that we have covered.
  - distract: {background: The shop closes at nine.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
