name: mtr/alone/background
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
  - distract: {background: "Could somebody open a window?"}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Explain how coffee affects the way that people sleep.
  - distract: {background: That will be four pounds fifty.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: What could I change about my bedroom to help?
  - distract: {background: "Did you feed the cat today?"}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Tell me what to do when I wake up in the middle of the night.
  - distract: {background: The meeting is upstairs now.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: How does exercise fit into all of this?
  - distract: {background: I left my keys in the car.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Explain whether it's a good idea to take a nap after lunch.
  - distract: {background: Table six needs more water.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: How should I handle late nights at the weekend?
  - distract: {background: It looks like rain out there.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: When would it make sense to go and see a doctor?
  - distract: {background: Your taxi is waiting outside.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
  - say: Give me a summary that I could follow from tonight.
  - distract: {background: The shop closes at nine.}
    after: 1s
    gain_db: -15
    optional: true
    trial: mtr/background
