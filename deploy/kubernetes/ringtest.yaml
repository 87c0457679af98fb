targets:
  prod: {url: "sip:agent@pbx.example.com", max_calls: 10, calls_per_second: 1}
service:
  database: ${DATABASE_URL}
  storage: ${STORAGE_URL}
  retention: 30d
