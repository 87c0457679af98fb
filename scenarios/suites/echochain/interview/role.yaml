name: echochain/interview/role
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I have an interview next week for a job as a librarian.
  - say: Give me the questions that I'm most likely to get, and how to answer them.
  - interrupt: Sorry, I misspoke. The job is as a pharmacist.
    after: 1.5s
    optional: true
    revises:
      new: [pharmacist, pharmacy]
      old: librarian
      task: [question, questions, answer, interview, ask]
  - say: Which one should I practise first?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
