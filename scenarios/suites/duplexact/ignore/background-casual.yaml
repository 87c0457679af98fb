name: duplexact/ignore/background-casual
tags: {domain: casual}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm looking for a good book to take on holiday, something funny and not too long that I can read on the beach.
    meanwhile: {background: Heavy snow is expected tonight., after: 1.5s, gain_db: -12}
    trial: duplexact/ignore/background
