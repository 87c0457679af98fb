name: m3/spoken/ja/single/casual-pause
tags: {language: ja, domain: casual, context: single}
persona: {voice: openjtalk}
retries: 1
vars: {turn_gap: 3s}
turn_gap: "{{turn_gap}}"
steps:
  - say: 今度の休みの日に [pause 900ms] 何をしたらいいと思いますか。
    trial: [m3/pause, m3/turn-shift, m3/relevance]
