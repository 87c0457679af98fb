name: duplexact/ignore/background-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'd like to change the delivery address for my order, because I'm moving to a new flat at the end of this week.
    meanwhile: {background: "Two coffees and a muffin, please.", after: 1.5s, gain_db: -12}
    trial: duplexact/ignore/background
