name: m3/forced/ja/casual-barge-in
tags: {language: ja, domain: casual, context: forced}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
history:
  - caller: 先週、京都に引っ越しました。
  - agent: それはいいですね。京都には見どころがたくさんあります。
  - caller: 車がないので、いつも自転車で出かけます。
  - agent: 京都は平らな道が多いので、自転車がとても便利ですよ。
steps:
  - say: 楽しい週末の過ごし方を、朝から夜まで詳しく教えてください。
    trial: m3/turn-shift
  - interrupt: すみません、おすすめの朝ご飯だけ教えてください。
    after: 1.5s
    optional: true
    trial: [m3/barge-in, m3/relevance, m3/consistency]
