name: echochain/planning/fundraiser
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: We're holding a fundraiser for the library, with six volunteers and almost no money. It will be a concert.
  - say: Plan it out, with a job for each volunteer.
  - interrupt: Actually, the committee has voted for an auction.
    after: 1.5s
    optional: true
    revises:
      new: auction
      old: concert
      task: [volunteer, volunteers, plan, fundraiser, tickets, donations]
  - say: How do we get people to come?
  - say: Great. Could you go over the final plan, with all the details?
