# For either example agent, started with these variables:
#   OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 FRONT_DESK_TOOLS_URL=http://127.0.0.1:4318
targets:
  pipecat:
    url: pipecat+ws://127.0.0.1:7860/ws-client
    collector: 127.0.0.1:4318    # where ringtest listens for the agent's spans and tool requests
  livekit:
    url: livekit+ws://127.0.0.1:7880
    agent_name: front-desk
    api_key: devkey              # these two are the public ones of `livekit-server --dev`
    api_secret: secret
    collector: 127.0.0.1:4318
