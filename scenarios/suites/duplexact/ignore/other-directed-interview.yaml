name: duplexact/ignore/other-directed-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'd like to ask about your strengths, [pause 250ms] so please tell me which one matters most at work.
    meanwhile: {aside: "Just leave the parcel by the printer, thanks.", gain_db: -6}
    trial: duplexact/ignore/other-directed
