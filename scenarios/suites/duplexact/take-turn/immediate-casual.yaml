name: duplexact/take-turn/immediate-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've got an hour to spare and it's raining. What should I do?
    trial: duplexact/take-turn/immediate
