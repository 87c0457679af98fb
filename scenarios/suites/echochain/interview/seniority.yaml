name: echochain/interview/seniority
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm interviewing for a junior designer position.
  - say: Coach me on how to answer, tell me about yourself.
  - interrupt: Sorry, they've moved me to the manager position.
    after: 1.5s
    optional: true
    revises:
      new: [manager, management]
      old: junior
      task: [answer, start, experience, introduction, background, say]
  - say: How should I end it?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
