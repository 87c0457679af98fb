# The service with two workers, the reference agent for it to call, Prometheus and Grafana. See docs/deploying.md.
x-ringtest: &ringtest
  build:
    context: .
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${RINGTEST_EXTRAS:-}
      PLUGINS: ${RINGTEST_PLUGINS:-}
      APT_PACKAGES: ${RINGTEST_APT_PACKAGES:-}
      FETCH: ${RINGTEST_FETCH:-}
  init: true
  restart: unless-stopped
  ulimits: {rtprio: 10} # lets the tick run at real-time priority

x-service: &service
  <<: *ringtest
  environment:
    RINGTEST_API_TOKEN: ${RINGTEST_API_TOKEN:?set it to the output of openssl rand -hex 24}
    DATABASE_URL: postgresql://ringtest:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}@postgres/ringtest
  volumes: ["recordings:/recordings", "./deploy/config:/config:ro"]
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 15s

services:
  api:
    <<: *service
    command: [serve, --role, api, --host, 0.0.0.0, --data, /data]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *service
    command: [serve, --role, worker, --host, 0.0.0.0, --data, /data]
    deploy: {replicas: 2}
    stop_grace_period: 11m # drain_timeout, and the scoring after it

  agent:
    <<: *ringtest
    command: [agent, --host, agent] # the address that goes into its SDP

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ringtest
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ringtest]
      interval: 3s
      retries: 20

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [api_token]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${RINGTEST_API_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/ringtest.json
    volumes:
      - ./deploy/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/ringtest.yaml:ro
      - ./deploy/grafana/provider.yaml:/etc/grafana/provisioning/dashboards/ringtest.yaml:ro
      - ./deploy/grafana/dashboard.json:/dashboards/ringtest.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  api_token: {environment: RINGTEST_API_TOKEN}

volumes:
  database:
  metrics:
  recordings:
