name: echochain/interview/career-gap
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I have a gap on my resume, and I was going to explain it with my travels.
  - say: How do I word that so that it sounds positive?
  - interrupt: Actually, it's more honest to say I was caring for my father.
    after: 1.5s
    optional: true
    revises:
      new: [father, caring, caregiving, family]
      old: [travels, travel, traveling, travelling]
      task: [say, gap, explain, word, frame, resume]
  - say: Do I mention it in the cover letter too?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
