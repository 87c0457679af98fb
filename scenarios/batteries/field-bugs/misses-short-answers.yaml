name: field-bugs/misses-short-answers
about: Misses a very short "yes".
vars:
  turn_gap: auto
turn_gap: "{{turn_gap}}"
persona: {pace: 1.5}
steps:
  - say: "{{lines.ask_me_questions}}" # Hello. Please ask me a few questions that I can answer with yes or no.
  - {say: "{{lines.yes}}"} # Yes.
  - {say: "{{lines.yes}}", gain_db: -5} # Yes.
  - {say: "{{lines.yes}}", gain_db: -10} # Yes.
time_limit: 3m
retries: 1
