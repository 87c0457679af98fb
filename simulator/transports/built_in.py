"""Our own transports. pyproject.toml gives each its entry point, as a plugin's does.

Reading any target imports this file, so it names the modules that dial, and imports none of them.
"""

from simulator.spec.targets import audiosocket, browser, carriers, hosted, nova_sonic, rooms, sip, web
from simulator.spec.targets.transport import MediaNeeds, Transport

_HERE = "simulator.transports"
_CARRIERS = f"{_HERE}.websocket.carriers"

_RTP = MediaNeeds((f"{_HERE}.sip.net.rtp_wire",), usual_calls=128, event_loop=False)
_WEBSOCKET = MediaNeeds((f"{_HERE}.websocket.wire", f"{_HERE}.websocket.pipecat"), usual_calls=32)
_BEDROCK = MediaNeeds((f"{_HERE}.hosted.bedrock.nova_sonic",), usual_calls=16)
_WEBRTC = MediaNeeds((f"{_HERE}.webrtc.wire",), usual_calls=8)
IN_LIVEKIT = MediaNeeds((f"{_HERE}.rooms.livekit_shared_wire",), usual_calls=1, sdk="LiveKit's SDK")
IN_DAILY = MediaNeeds((f"{_HERE}.rooms.daily_wire",), usual_calls=1, sdk="Daily's SDK")
_BROWSER = MediaNeeds((f"{_HERE}.browser.wire",), usual_calls=1, sdk="Playwright")
_WEBRTC_OR_LIVEKIT = MediaNeeds(
    _WEBRTC.modules + IN_LIVEKIT.modules, usual_calls=1, sdk="the WebRTC or LiveKit library"
)

# Phone calls
SIP = Transport("A SIP address", sip.SipTarget, f"{_HERE}.sip.net.dialer:dial", _RTP)
LISTEN = Transport("An agent that calls us over SIP", sip.ListenTarget, f"{_HERE}.sip.net.listener:dial", _RTP)
TEL = Transport("A phone number, through Twilio", hosted.PhoneTarget, f"{_HERE}.phone.dialer:dial", _WEBSOCKET)
AUDIOSOCKET = Transport(
    "Asterisk's AudioSocket",
    audiosocket.AudioSocketTarget,
    f"{_HERE}.audiosocket.dialer:dial",
    MediaNeeds((f"{_HERE}.audiosocket.wire",), usual_calls=32),
)

# Agents that the user hosts
PCM = Transport("Plain PCM on a WebSocket", web.PcmTarget, f"{_HERE}.websocket.pcm:dial", _WEBSOCKET)
PIPECAT = Transport("Pipecat's WebSocket frames", web.PipecatTarget, f"{_HERE}.websocket.pipecat:dial", _WEBSOCKET)
WEBRTC = Transport(
    "WebRTC, with an offer in JSON, or Pipecat's start route",
    web.WebRtcTarget,
    f"{_HERE}.webrtc.pipecat:dial",
    lambda target: {"daily": IN_DAILY, "livekit": IN_LIVEKIT}.get(target.transport, _WEBRTC),
)
WHIP = Transport("WebRTC, by a two-way variant of WHIP", web.WhipTarget, f"{_HERE}.webrtc.whip:dial", _WEBRTC)
LIVEKIT = Transport("An agent in a LiveKit room", rooms.LiveKitTarget, f"{_HERE}.rooms.livekit:dial", IN_LIVEKIT)
DAILY = Transport("An agent in a Daily room", rooms.DailyTarget, f"{_HERE}.rooms.daily:dial", IN_DAILY)
BROWSER = Transport("A web page with a voice widget", browser.BrowserTarget, f"{_HERE}.browser.dialer:dial", _BROWSER)

# Agents that the user hosts behind a carrier, whose part ringtest plays
TWILIO = Transport("Twilio Media Streams", carriers.TwilioTarget, f"{_CARRIERS}.twilio:dial", _WEBSOCKET)
TELNYX = Transport("Telnyx Media Streaming", carriers.CarrierTarget, f"{_CARRIERS}.telnyx:dial", _WEBSOCKET)
PLIVO = Transport("Plivo Audio Streaming", carriers.PlivoTarget, f"{_CARRIERS}.plivo:dial", _WEBSOCKET)
EXOTEL = Transport("Exotel's Voicebot applet", carriers.ExotelTarget, f"{_CARRIERS}.exotel:dial", _WEBSOCKET)
VONAGE = Transport("The Vonage Voice API's WebSocket", carriers.VonageTarget, f"{_CARRIERS}.vonage:dial", _WEBSOCKET)
GENESYS = Transport("Genesys AudioHook", carriers.GenesysTarget, f"{_CARRIERS}.genesys:dial", _WEBSOCKET)

# Agents and models that a vendor hosts
VAPI = Transport("A Vapi assistant", hosted.VapiTarget, f"{_HERE}.hosted.vapi:dial", _WEBSOCKET)
VAPI_SQUAD = Transport("A Vapi squad", hosted.VapiTarget, f"{_HERE}.hosted.vapi:dial", _WEBSOCKET)
VAPI_WORKFLOW = Transport("A Vapi workflow", hosted.VapiTarget, f"{_HERE}.hosted.vapi:dial", _WEBSOCKET)
BLAND = Transport("A Bland agent", hosted.BlandTarget, f"{_HERE}.hosted.bland:dial", _WEBSOCKET)
ELEVENLABS = Transport("An ElevenLabs agent", hosted.ElevenLabsTarget, f"{_HERE}.hosted.elevenlabs:dial", _WEBSOCKET)
OPENAI = Transport("An OpenAI speech model", hosted.OpenAiTarget, f"{_HERE}.hosted.openai_live:dial", _WEBSOCKET)
GEMINI = Transport("A Gemini Live model", hosted.GeminiTarget, f"{_HERE}.hosted.gemini:dial", _WEBSOCKET)
GROK = Transport("A Grok voice model", hosted.GrokTarget, f"{_HERE}.hosted.grok:dial", _WEBSOCKET)
NOVA_SONIC = Transport(
    "A Nova Sonic model", nova_sonic.NovaSonicTarget, f"{_HERE}.hosted.bedrock.nova_sonic:dial", _BEDROCK
)
# Only Retell's reply says which of the two a web call takes.
RETELL = Transport("A Retell agent", hosted.RetellWebTarget, f"{_HERE}.hosted.retell:dial", _WEBRTC_OR_LIVEKIT)
RETELL_SIP = Transport("A Retell agent, over SIP", sip.RetellSipTarget, f"{_HERE}.hosted.retell:dial_over_sip", _RTP)
PIPECAT_CLOUD = Transport(
    "A Pipecat Cloud agent",
    hosted.PipecatCloudTarget,
    f"{_HERE}.hosted.pipecat_cloud:dial",
    lambda target: IN_DAILY if target.transport == "daily" else _WEBRTC,
)
