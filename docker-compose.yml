# The service, and the reference agent for it to call. See docs/service.md.
x-ringtest: &ringtest
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  ulimits: {rtprio: 10} # lets the tick run at real-time priority

services:
  ringtest:
    <<: *ringtest
    environment:
      RINGTEST_API_TOKEN: ${RINGTEST_API_TOKEN:?set it to a long random string}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data", "./deploy:/config:ro"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 15s

  agent:
    <<: *ringtest
    command: [agent, --host, agent]
    volumes: ["data:/data"]

volumes:
  data:
