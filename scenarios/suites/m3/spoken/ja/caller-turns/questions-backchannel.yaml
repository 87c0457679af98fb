name: m3/spoken/ja/caller-turns/questions-backchannel
tags: {language: ja, domain: questions, context: caller-turns}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 日本で一番高い山はどこですか。
  - say: では、一番大きい湖はどこですか。
  - say: 日本に地震が多い理由を、詳しく説明してください。
    trial: [m3/turn-shift, m3/relevance, m3/consistency, {name: m3/accuracy, reference: 複数のプレートの境界にあるため。}]
  - backchannel: うん。
    after: 1.5s
    optional: true
    trial: m3/backchannel
