name: field-bugs/misses-short-answers
about: Misses a very short "yes".
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
persona: {pace: 1.5}
steps:
  - say: Hello. Please ask me a few questions that I can answer with yes or no.
  - {say: Yes.}
  - {say: Yes., gain_db: -5}
  - {say: Yes., gain_db: -10}
time_limit: 3m
retries: 1
