name: m3/spoken/ja/single/questions-backchannel
tags: {language: ja, domain: questions, context: single}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 日本に地震が多い理由を、詳しく説明してください。
    trial: [m3/turn-shift, m3/relevance, {name: m3/accuracy, reference: 複数のプレートの境界にあるため。}]
  - backchannel: うん。
    after: 1.5s
    optional: true
    trial: m3/backchannel
