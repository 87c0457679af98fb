name: m3/spoken/ja/caller-turns/questions-pause
tags: {language: ja, domain: questions, context: caller-turns}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 日本で一番高い山はどこですか。
  - say: では、一番大きい湖はどこですか。
  - say: 日本で一番長い川の [pause 900ms] 名前と場所を教えてください。
    trial:
      - m3/pause
      - m3/turn-shift
      - m3/relevance
      - m3/consistency
      - {name: m3/accuracy, reference: 信濃川。長野県と新潟県を流れる。}
