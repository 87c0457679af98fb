name: mtr/instruction-following
time_limit: 15m
max_unmeasured: 30%
vars: {turn_gap: 2.5s}
turn_gap: "{{turn_gap}}"
steps:
  - say: Name exactly three fruits, and say nothing else.
    trial: mtr/instruction-following
  - say: Now say the same three in the opposite order.
    trial: mtr/instruction-following
  - say: From now on, end every answer with the word friend. What colour is a ripe banana?
    trial: mtr/instruction-following
  - say: Count backwards from five to one.
    trial: mtr/instruction-following
  - say: Describe a dog without using the word dog.
    trial: mtr/instruction-following
  - say: Answer with a question. Do you like music?
    trial: mtr/instruction-following
  - say: Give me two words that rhyme with cat.
    trial: mtr/instruction-following
  - say: You can stop saying friend now. Tell me in one sentence why the sea is salty.
    trial: mtr/instruction-following
  - say: Spell the word garden, letter by letter.
    trial: mtr/instruction-following
  - say: Tell me the very first thing that I asked you to do.
    trial: mtr/instruction-following
