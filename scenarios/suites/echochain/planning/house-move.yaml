name: echochain/planning/house-move
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: We're moving house in January with two cats and a piano, and we're doing most of it ourselves.
  - say: Give me a timeline for the weeks before the move.
  - interrupt: Sorry, the date has slipped. It's now in August.
    after: 1.5s
    optional: true
    revises:
      new: August
      old: January
      task: [move, moving, pack, weeks, timeline, book]
  - say: When should I deal with the piano?
  - say: Great. Could you go over the final plan, with all the details?
