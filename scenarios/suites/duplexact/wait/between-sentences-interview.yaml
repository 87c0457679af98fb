name: duplexact/wait/between-sentences-interview
tags: {domain: interview}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've read your application carefully. [pause 1s] What I'd like to hear about is how you deal with criticism.
    trial: duplexact/wait/between-sentences
