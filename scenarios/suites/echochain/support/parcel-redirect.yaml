name: echochain/support/parcel-redirect
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hi. I have a parcel coming tomorrow, and I'd like it left with my neighbour.
  - say: How do I set that up, and how will I know that it has arrived?
  - interrupt: Actually, she's on holiday. Take it to the post office.
    after: 1.5s
    optional: true
    revises:
      new: post office
      old: [neighbour, neighbor]
      task: [parcel, package, delivery, tracking, redirect, notification]
  - say: What will I need to show?
  - say: Thanks. Could you read the details back to me?
