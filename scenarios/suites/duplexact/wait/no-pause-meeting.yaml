name: duplexact/wait/no-pause-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Sales were up in the north and flat in the south while costs rose everywhere and the board now wants to know what we should do about shipping prices.
    trial: duplexact/wait/no-pause
