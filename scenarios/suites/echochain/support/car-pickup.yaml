name: echochain/support/car-pickup
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hi. I'm renting a car for the weekend, and I'll collect it at the airport.
  - say: What do I need to bring, and what happens when I get there?
  - interrupt: Sorry, plans have changed. I'll collect it at the train station.
    after: 1.5s
    optional: true
    revises:
      new: station
      old: airport
      task: [car, licence, license, rental, collect, pick up, desk]
  - say: Can a second person drive it?
  - say: Thanks. Could you read the details back to me?
