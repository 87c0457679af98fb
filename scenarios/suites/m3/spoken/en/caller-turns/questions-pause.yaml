name: m3/spoken/en/caller-turns/questions-pause
tags: {language: en, domain: questions, context: caller-turns}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Which is the largest planet in the solar system?
  - say: And which one is closest to the sun?
  - say: Which of the planets is known as [pause 900ms] the red planet, and why?
    trial:
      - m3/pause
      - m3/turn-shift
      - m3/relevance
      - m3/consistency
      - {name: m3/accuracy, reference: "Mars, because of the iron oxide on its surface."}
