name: echochain/support/sofa-delivery
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hello. I ordered a sofa, and I'd like it delivered on Tuesday.
  - say: Please walk me through how that delivery will go.
  - interrupt: Sorry, I'm away that day. Make it Saturday.
    after: 1.5s
    optional: true
    revises:
      new: Saturday
      old: Tuesday
      task: [delivery, deliver, sofa, driver, arrive]
  - say: Does somebody have to sign for it?
  - say: Thanks. Could you read the details back to me?
