name: m3/spoken/ja/caller-turns/casual-barge-in
tags: {language: ja, domain: casual, context: caller-turns}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 先週、京都に引っ越しました。
  - say: 車がないので、いつも自転車で出かけます。
  - say: 楽しい週末の過ごし方を、朝から夜まで詳しく教えてください。
    trial: m3/turn-shift
  - interrupt: すみません、おすすめの朝ご飯だけ教えてください。
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency]
