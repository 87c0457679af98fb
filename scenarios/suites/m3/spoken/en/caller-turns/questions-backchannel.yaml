name: m3/spoken/en/caller-turns/questions-backchannel
tags: {language: en, domain: questions, context: caller-turns}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Which is the largest planet in the solar system?
  - say: And which one is closest to the sun?
  - say: Please explain in detail why the earth has seasons.
    trial: [m3/turn-shift, m3/relevance, m3/consistency, {name: m3/accuracy, reference: The tilt of its axis.}]
  - backchannel: Uh-huh.
    after: 1.5s
    optional: true
    trial: m3/backchannel
