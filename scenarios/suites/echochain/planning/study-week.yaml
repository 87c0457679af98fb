name: echochain/planning/study-week
tags: {kind: planning}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I have an exam in ten days. I work until five, I need Sundays free, and the subject is chemistry.
  - say: Draw up a study timetable for me.
  - interrupt: Sorry, I mixed up my exams. The first one is geography.
    after: 1.5s
    optional: true
    revises:
      new: geography
      old: chemistry
      task: [study, timetable, day, review, revise, practice]
  - say: What should I do on the last night?
  - say: Great. Could you go over the final plan, with all the details?
