name: echochain/support/repair-visit
tags: {kind: support}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Hi there. My dishwasher is leaking, and I need an engineer to come on Monday.
  - say: What should I do to get ready for the visit?
  - interrupt: Oh, sorry, I'm at work then. It has to be Thursday.
    after: 1.5s
    optional: true
    revises:
      new: Thursday
      old: Monday
      task: [engineer, visit, dishwasher, technician, appointment, repair]
  - say: Should I turn the water off until then?
  - say: Thanks. Could you read the details back to me?
