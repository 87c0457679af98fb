name: echochain/interview/audience
tags: {kind: interview}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: In my final round I have to give a talk to some schoolteachers.
  - say: Outline that talk for me, section by section.
  - interrupt: Sorry, I had that wrong. The audience is the investors.
    after: 1.5s
    optional: true
    revises:
      new: [investors, investor]
      old: [schoolteachers, teachers]
      task: [talk, outline, section, slide, presentation, open]
  - say: How should I handle their questions?
  - say: Thanks. Could you sum up your advice, and say what exactly it is for?
