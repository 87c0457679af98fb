name: silence/slow-caller
about: Takes 4 s to think before each answer.
steps:
  - say: Hello. What can you help me with?
  - wait: 2.5s # after the 1.5 s that end the agent's turn
  - say: Sorry, I was looking for a pen. When are you open on Monday?
retries: 1
