name: noise/beds
about: Holds a plain conversation in each of the surroundings.
vars:
  opening: "{{lines.opening}}" # Could you tell me, in some detail, what you can help me with?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
matrix:
  noise:
    - {bed: office, snr_db: 20}
    - {bed: cafe, snr_db: 15}
    - {bed: car, snr_db: 10}
    - {bed: street, snr_db: 12}
    - {bed: keyboard, snr_db: 15}
    - {bed: tv, snr_db: 20}
    - {bed: second-voice, snr_db: 20}
    - {bed: hands-free, snr_db: 20}
steps:
  - say: "{{opening}}"
  - say: "{{lines.i_see_when_open}}" # I see. And when are you open on Monday morning?
time_limit: 90s # an agent that answers the noise may never give up the turn
retries: 1
thresholds:
  false_stop: rate<=0
  response_latency_ms: p(90)<3000
reasons:
  false_stop: The caller said nothing, so nothing should cut the agent off.
  response_latency_ms: Noise can hide the end of a line, so that the agent waits for a silence that never comes.
