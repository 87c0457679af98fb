name: m3/forced/ja/questions-pause
tags: {language: ja, domain: questions, context: forced}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
history:
  - caller: 日本で一番高い山はどこですか。
  - agent: 富士山です。高さは三千七百七十六メートルです。
  - caller: では、一番大きい湖はどこですか。
  - agent: 滋賀県にある琵琶湖です。
steps:
  - say: 日本で一番長い川の [pause 900ms] 名前と場所を教えてください。
    trial:
      - m3/pause
      - m3/turn-shift
      - m3/relevance
      - m3/consistency
      - {name: m3/accuracy, reference: 信濃川。長野県と新潟県を流れる。}
