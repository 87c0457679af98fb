name: echochain/support/flight-seat
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Good morning. I'm flying to Madrid next week, and I'd like an aisle seat.
  - say: Can you explain how I reserve that, and what it might cost?
  - interrupt: Wait, change that. I want the window.
    after: 1.5s
    optional: true
    revises:
      new: window
      old: aisle
      task: [seat, reserve, booking, flight, check in]
  - say: Can I still do that on the day?
  - say: Thanks. Could you read the details back to me?
