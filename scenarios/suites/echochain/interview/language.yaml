name: echochain/interview/language
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I have a coding interview coming up, and it will be in Java.
  - say: Lay out a study plan for the next few days.
  - interrupt: Hang on, I've checked the invitation. It's in Python.
    after: 1.5s
    optional: true
    revises:
      new: Python
      old: Java
      task: [study, plan, practise, practice, problems, review, day]
  - say: Which topic matters most?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
