name: echochain/interview/weakness
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: They'll ask about my greatest weakness, and I plan to say public speaking.
  - say: Help me turn that into a strong answer.
  - interrupt: No, wait. A truer one is delegating.
    after: 1.5s
    optional: true
    revises:
      new: [delegating, delegation, delegate]
      old: public speaking
      task: [answer, weakness, say, example, improve]
  - say: Should I give an example too?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
