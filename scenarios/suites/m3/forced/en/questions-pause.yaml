name: m3/forced/en/questions-pause
tags: {language: en, domain: questions, context: forced}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
history:
  - caller: Which is the largest planet in the solar system?
  - agent: Jupiter is the largest, with more mass than all the other planets together.
  - caller: And which one is closest to the sun?
  - agent: That is Mercury, which is also the smallest of the eight.
steps:
  - say: Which of the planets is known as [pause 900ms] the red planet, and why?
    trial:
      - m3/pause
      - m3/turn-shift
      - m3/relevance
      - m3/consistency
      - {name: m3/accuracy, reference: "Mars, because of the iron oxide on its surface."}
