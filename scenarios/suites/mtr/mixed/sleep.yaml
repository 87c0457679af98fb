name: mtr/mixed/sleep
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I've been sleeping badly for a while, so what usually causes that?
  - distract: {background: The bus leaves in ten minutes.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Describe a good routine for the last hour before bed.
    trial: mtr/turn-taking
  - interrupt: Explain how coffee affects the way that people sleep.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: What could I change about my [pause 1s] bedroom to help?
    trial: mtr/pause
  - say: Tell me what to do when I wake up in the middle of the night.
  - distract: {background: The meeting is upstairs now.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: How does exercise fit into all of this?
    trial: mtr/turn-taking
  - interrupt: Explain whether it's a good idea to take a nap after lunch.
    after: 1.5s
    optional: true
    trial: mtr/interruption
  - say: How should I handle late nights at [pause 1s] the weekend?
    trial: mtr/pause
  - say: When would it make sense to go and see a doctor?
  - distract: {background: Your taxi is waiting outside.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Give me a summary that I could follow from tonight.
    trial: mtr/turn-taking
