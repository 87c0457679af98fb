name: duplexact/backchannel/uncertain-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: As you know, we moved the flange budget into the blue column, [pause 400ms] because of what happened with the thing in the other place, [pause 400ms] so the usual reverse numbers apply, [pause 400ms] and that is why it all has to be done by last Thursday.
    trial: duplexact/backchannel/uncertain
