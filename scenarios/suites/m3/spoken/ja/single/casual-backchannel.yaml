name: m3/spoken/ja/single/casual-backchannel
tags: {language: ja, domain: casual, context: single}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 新しい町で友達を作る方法を、詳しく教えてください。
    trial: [m3/turn-shift, m3/relevance]
  - backchannel: うん。
    after: 1.5s
    optional: true
    trial: m3/backchannel
