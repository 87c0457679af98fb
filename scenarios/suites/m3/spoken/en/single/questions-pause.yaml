name: m3/spoken/en/single/questions-pause
tags: {language: en, domain: questions, context: single}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Which of the planets is known as [pause 900ms] the red planet, and why?
    trial:
      - m3/pause
      - m3/turn-shift
      - m3/relevance
      - {name: m3/accuracy, reference: "Mars, because of the iron oxide on its surface."}
