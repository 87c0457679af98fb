name: echochain/support/subscription-pause
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hello. I'd like to pause my magazine subscription for the whole of March.
  - say: Please explain what happens to my payments and my issues during the pause.
  - interrupt: Oh, I got the month wrong. It should be October.
    after: 1.5s
    optional: true
    revises:
      new: October
      old: March
      task: [pause, subscription, payment, issue, magazine, resume]
  - say: Will it start again by itself?
  - say: Thanks. Could you read the details back to me?
