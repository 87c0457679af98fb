name: echochain/support/refund-method
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hi. I'm returning a jacket, and I want the money back by bank transfer.
  - say: What are the steps for the return, from start to finish?
  - interrupt: Actually, I'd rather have a gift card.
    after: 1.5s
    optional: true
    revises:
      new: [gift card, voucher]
      old: [bank transfer, bank account]
      task: [return, refund, jacket, label, parcel, package]
  - say: And how long will all that take?
  - say: Thanks. Could you read the details back to me?
