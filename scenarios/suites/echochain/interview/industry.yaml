name: echochain/interview/industry
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm applying for an analyst job at a bank.
  - say: What should I research about the employer before I go?
  - interrupt: Sorry, wrong application. This one is at a hospital.
    after: 1.5s
    optional: true
    revises:
      new: [hospital, healthcare]
      old: [bank, banking]
      task: [research, look, read, learn, find out, interview]
  - say: What could I ask them at the end?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
