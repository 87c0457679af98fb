name: echochain/interview/format
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've got a job interview on Monday, and it's over the telephone.
  - say: How should I prepare for that kind of interview?
  - interrupt: Oh wait, they've just written. It will be on video.
    after: 1.5s
    optional: true
    revises:
      new: [video, camera]
      old: [telephone, phone interview]
      task: [prepare, interview, practise, practice, test, set up]
  - say: What should I have in front of me?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
