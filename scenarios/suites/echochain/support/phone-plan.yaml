name: echochain/support/phone-plan
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hello. I want to move my phone contract to the bronze plan.
  - say: Tell me how the switch works, and what happens to my next bill.
  - interrupt: Hold on, I've changed my mind. I'll take the unlimited plan.
    after: 1.5s
    optional: true
    revises:
      new: unlimited
      old: bronze
      task: [switch, bill, contract, billing, account, upgrade]
  - say: Will I keep my number?
  - say: Thanks. Could you read the details back to me?
