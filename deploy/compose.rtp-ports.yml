# For a SIP agent elsewhere that sends audio only where the SDP says. One worker then owns a range of this host's ports.
# Give the target `public_address: THIS_HOST` and `rtp_ports: 10000-10099`, which is room for 50 calls.
#   docker compose -f docker-compose.yml -f deploy/compose.rtp-ports.yml up
services:
  worker:
    deploy: {replicas: 1}
    ports: ["10000-10099:10000-10099/udp"]
