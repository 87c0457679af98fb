name: echochain/support/shirt-exchange
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hello. I bought a green shirt, and I'd like to exchange it for a yellow one.
  - say: Could you take me through the exchange, step by step?
  - interrupt: Sorry, not that colour after all. I'd like purple.
    after: 1.5s
    optional: true
    revises:
      new: purple
      old: yellow
      task: [exchange, shirt, return, send, replacement, label]
  - say: Do I pay for the postage?
  - say: Thanks. Could you read the details back to me?
