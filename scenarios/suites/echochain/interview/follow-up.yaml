name: echochain/interview/follow-up
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I had an interview yesterday, and I want to thank the receptionist.
  - say: Draft the message with me, one sentence at a time.
  - interrupt: Sorry, it should really go to the director.
    after: 1.5s
    optional: true
    revises:
      new: director
      old: receptionist
      task: [message, note, email, thank, write, draft]
  - say: When should I send it?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
