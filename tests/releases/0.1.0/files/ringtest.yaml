targets:
  local:
    url: ${AGENT_URL}
    max_calls: 4
    calls_per_second: 10
    secrets: {pin: "${TEST_PIN}"}
  trunk:
    url: sips:support@pbx.example.com
    username: tester
    password: ${TEST_PIN}
    headers: {X-Tenant: acme}
  preview:
    url: "webrtc+https://pr-{{pr}}.preview.example.com/api/offer"
    params: {pr: "[0-9]{1,6}"}
    ready_timeout: 60s
  stream: {url: "wss://agent.example.com/call", sample_rate: 24000}
  reminders: {listen: "sip:127.0.0.1:5070", trigger: start-reminder}
hooks:
  start-reminder: {url: "${RECEIVER_URL}/remind", secret: "${WEBHOOK_SECRET}"}
  reset-patient: {url: "${RECEIVER_URL}/reset", secret: "${WEBHOOK_SECRET}"}
  refill-landed: {url: "${RECEIVER_URL}/verify", secret: "${WEBHOOK_SECRET}", timeout: 30s}
backends:
  scores: {kind: webhook, url: "${RECEIVER_URL}/calls", secret: "${WEBHOOK_SECRET}"}
alerts:
  on-call: {kind: slack, url: "${RECEIVER_URL}/slack"}
  pager: {kind: webhook, url: "${RECEIVER_URL}/alerts"}
schedules:
  nightly:
    cron: "0 3 * * mon-fri"
    timezone: Europe/Berlin
    paused: true
    target: local
    scenarios: [short]
    alert: {to: on-call, confirm: 1, repeat_after: 1h}
improviser: {url: "${RECEIVER_URL}/v1", model: local, timeout: 10s}
service:
  database: sqlite:///ringtest.db
  storage: storage
  retention: 36500d
