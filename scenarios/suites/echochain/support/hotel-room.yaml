name: echochain/support/hotel-room
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Good evening. I have a booking with you, and I'd like a room with a garden view.
  - say: Tell me how I add that to the booking, and what the room is like.
  - interrupt: Sorry to cut in. I'd prefer an ocean view.
    after: 1.5s
    optional: true
    revises:
      new: [ocean, sea view]
      old: garden
      task: [room, booking, reservation, request, upgrade]
  - say: Is breakfast included?
  - say: Thanks. Could you read the details back to me?
