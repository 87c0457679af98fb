name: duplexact/wait/within-sentence-meeting
tags: {domain: meeting}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: The main risk for this quarter is probably [pause 1.2s] hiring, so how do we deal with it?
    trial: duplexact/wait/within-sentence
