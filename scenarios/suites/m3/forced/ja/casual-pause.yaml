name: m3/forced/ja/casual-pause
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
  - say: 今度の休みの日に [pause 900ms] 何をしたらいいと思いますか。
    trial: [m3/pause, m3/turn-shift, m3/relevance, m3/consistency]
