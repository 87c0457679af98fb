name: echochain/interview/negotiation
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've had an offer, and I want to ask for a higher salary.
  - say: Give me a script for that conversation.
  - interrupt: Actually, what I really want is more vacation.
    after: 1.5s
    optional: true
    revises:
      new: [vacation, time off, holiday]
      old: higher salary
      task: [script, ask, say, offer, conversation, negotiate]
  - say: What if they say no?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
