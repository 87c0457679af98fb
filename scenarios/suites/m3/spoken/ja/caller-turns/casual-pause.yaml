name: m3/spoken/ja/caller-turns/casual-pause
tags: {language: ja, domain: casual, context: caller-turns}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 先週、京都に引っ越しました。
  - say: 車がないので、いつも自転車で出かけます。
  - say: 今度の休みの日に [pause 900ms] 何をしたらいいと思いますか。
    trial: [m3/pause, m3/turn-shift, m3/relevance, m3/consistency]
