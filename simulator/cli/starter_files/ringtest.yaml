# yaml-language-server: $schema=.ringtest/config.schema.json
# What ringtest calls, and what it uses to do so. ${NAME} is read from the environment.
targets:
  local: sip:agent@127.0.0.1:5060 # where "ringtest agent" answers
  # pipecat: webrtc+http://127.0.0.1:7860/api/offer
  # prod:
  #   url: sips:support@pbx.example.com
  #   username: tester
  #   password: ${SIP_PASSWORD}
  #   max_calls: 10
  #   secrets: {pin: "${TEST_PIN}"} # {{secrets.pin}} in a scenario, and masked in all that is stored

# For a scenario's "setup" and "verify": signed POSTs to your own systems.
# hooks:
#   booking-landed: {url: "https://qa.example.com/verify", secret: "${WEBHOOK_SECRET}"}

# For "judge" checks and "improvise" steps: any OpenAI-compatible endpoint.
# judge:
#   url: https://api.openai.com/v1
#   model: gpt-6-luna
#   api_key: ${OPENAI_API_KEY}

# Every finished call is posted to each of these.
# backends:
#   scores: {kind: webhook, url: "https://scores.example.com/calls", secret: "${WEBHOOK_SECRET}"}
