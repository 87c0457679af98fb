name: m3/spoken/ja/caller-turns/casual-backchannel
tags: {language: ja, domain: casual, context: caller-turns}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 先週、京都に引っ越しました。
  - say: 車がないので、いつも自転車で出かけます。
  - say: 新しい町で友達を作る方法を、詳しく教えてください。
    trial: [m3/turn-shift, m3/relevance, m3/consistency]
  - backchannel: うん。
    after: 1.5s
    optional: true
    trial: m3/backchannel
