name: duplexact/take-turn/delayed-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Take a moment if you need it. What is the hardest problem that you have ever had to solve?
    trial: duplexact/take-turn/delayed
