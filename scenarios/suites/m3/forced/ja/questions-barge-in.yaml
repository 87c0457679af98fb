name: m3/forced/ja/questions-barge-in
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
  - say: 日本に四季がある理由を、詳しく説明してください。
    trial: m3/turn-shift
  - interrupt: すみません、先に、面積が一番広い都道府県を教えてください。
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency, {name: m3/accuracy, reference: 北海道。}]
