# The config of docker-compose.yml. Add your own agent, and put scenarios/ and personas/ beside this file.
targets:
  reference: {url: "sip:agent@agent:5060", max_calls: 10}
schedules:
  smoke: {cron: "*/5 * * * *", target: reference, scenarios: [smoke], alert: {confirm: 1}}
service:
  database: ${DATABASE_URL}
  storage: /recordings
  retention: 30d
