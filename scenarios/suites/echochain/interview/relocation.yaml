name: echochain/interview/relocation
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm interviewing for a job that would mean moving to Chicago.
  - say: Coach me on how to answer, why do you want to move here?
  - interrupt: Sorry, they've switched the job to their Seattle branch.
    after: 1.5s
    optional: true
    revises:
      new: Seattle
      old: Chicago
      task: [answer, say, mention, explain, reason, move]
  - say: How should I end it?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
