# The config of docker-compose.yml. Add your own agent, and put scenarios/ and personas/ beside this file.
targets:
  reference: {url: "sip:agent@agent:5060", max_calls: 10}
schedules:
  barge-in: {cron: "*/5 * * * *", target: reference, scenarios: [demo], alert: {confirm: 1}}
service:
  database: ${DATABASE_URL}
  storage: /recordings
  retention: 30d
