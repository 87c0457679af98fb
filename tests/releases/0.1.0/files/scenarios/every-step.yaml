name: change-booking
about: One of each scripted step.
tags: {domain: service}
greeting: required
time_limit: 5m
max_unmeasured: 20%
retries: 1
network: {loss: 2%, jitter: 30ms, delay: 80ms}
echo: {delay: 120ms, gain_db: -20}
vars: {day: Friday}
matrix:
  persona: [commuter, {name: slow, pace: 0.8}]
  noise: [none, {bed: cafe, snr_db: 10}]
  moment: [400ms, 2s]
steps:
  - say: I'd like a table on {{day}} [pause 1.5s] at seven.
    at: 4s
    meanwhile: {background: "Two coffees, please.", after: 1s}
    trial: duplexact/ignore/background
  - interrupt: Sorry, make that Saturday.
    after: "{{moment}}"
    within: 1.5s
    revises: {new: Saturday, old: Friday, task: [table, booking]}
  - expect: {contains: Saturday, not_contains: Friday, matches: "seven|7"}
  - say: What's on the menu?
    gain_db: -6
    turn_gap: 6s
  - backchannel: Uh-huh.
    after: 1s
    retry: {say: What times do you have?, times: 2}
  - distract: {sound: cough}
    after: 3s
  - distract: {aside: "Not now, I'm on the phone."}
    after: 5s
  - dtmf: 012#
  - interrupt: Not the fish.
    from: {word: salmon}
  - wait: 2s
  - say: Thanks, goodbye.
    reply: false
  - expect: {hangup: true}
thresholds:
  stop_latency_ms: p(90)<600
  response_latency_ms: [p(50)<800, p(95)<1500]
  barge_in_success: rate>=0.95
reasons:
  stop_latency_ms: A caller repeats themselves after that.
