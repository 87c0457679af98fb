name: echochain/support/statement-address
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Good afternoon. I need a copy of my account statement sent to my cottage.
  - say: How do I request that, and what will you need from me?
  - interrupt: Actually, no. Please send it to my apartment.
    after: 1.5s
    optional: true
    revises:
      new: apartment
      old: cottage
      task: [statement, copy, request, account, send]
  - say: Is there a fee for it?
  - say: Thanks. Could you read the details back to me?
