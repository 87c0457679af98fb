name: m3/forced/ja/questions-backchannel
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
  - say: 日本に地震が多い理由を、詳しく説明してください。
    trial: [m3/turn-shift, m3/relevance, m3/consistency, {name: m3/accuracy, reference: 複数のプレートの境界にあるため。}]
  - backchannel: うん。
    after: 1.5s
    optional: true
    trial: m3/backchannel
