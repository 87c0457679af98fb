name: duplexact/take-turn/immediate-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: My card was charged twice this morning. What can I do about that?
    trial: duplexact/take-turn/immediate
