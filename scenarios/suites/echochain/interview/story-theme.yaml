name: echochain/interview/story-theme
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I need a story for my interview that shows punctuality.
  - say: Help me build that story, from the opening to the result.
  - interrupt: Actually, the posting stresses leadership. Let's do that.
    after: 1.5s
    optional: true
    revises:
      new: [leadership, leading, leader]
      old: punctuality
      task: [story, situation, example, result, action]
  - say: How long should it be?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
