name: callers
about: Gives a name and a number in many voices, habits, phones and surroundings, to show whom the agent fails.
vars:
  details: "{{lines.details}}" # My name is Sam Taylor, and Friday morning would be fine.
  reference: "{{lines.reference}}" # Could you read back my reference number, which is 6 0 5 2 2 4?
  turn_gap: auto
turn_gap: "{{turn_gap}}"
# One thing changes at a time, so that nothing is blamed for another.
# With --language, only that language's personas call, and they have accent=native.
matrix:
  persona:
    # Accents and sexes, all in a quiet room
    - like: [nurse, home-worker, contractor, sales-rep, librarian, rail-commuter, landlord, shopkeeper, accent=native]
      noise: none
      tags: {voice: native}
    - like:
        - spanish-voice-woman
        - spanish-voice-man
        - hindi-voice-woman
        - hindi-voice-man
        - french-voice-woman
        - italian-voice-man
        - japanese-voice-woman
        - portuguese-voice-woman
      tags: {voice: foreign}
    # Four of those voices, of two sexes and four accents, with each habit, on each phone and in each noise
    - like: &four [nurse, landlord, spanish-voice-man, hindi-voice-woman, accent=native]
      noise: none
      habits: [corrects-itself]
    - {like: *four, noise: none, habits: [groups-digits]}
    - {like: *four, noise: none, habits: [spells-names]}
    - {like: *four, noise: none, habits: [trails-off]}
    - {like: *four, noise: none, phone: muffled}
    - {like: *four, noise: none, phone: distant}
    - {like: *four, noise: {bed: cafe, snr_db: 15}}
    - {like: *four, noise: {bed: car, snr_db: 10}}
steps:
  - say: "{{details}}"
  - say: "{{reference}}"
time_limit: 2m
retries: 1
groups:
  none_worse: true
  max_misheard: 25%
  misheard_is_optional: true # an agent may report no transcript, and read nothing back
