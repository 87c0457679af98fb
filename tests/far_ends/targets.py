"""A target of every kind, for the far ends that `python -m tests.far_ends PORT` serves."""

import os
import sys
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from tests.far_ends import audiosocket, plugin
from tests.far_ends.line import KEY, SIP_CASES, TOKEN
from tests.far_ends.livekit_server import API_SECRET, token_to
from tests.far_ends.speech_models import AWS_KEYS, BEDROCK_PORT, NOVA_SONIC
from tests.far_ends.twilio_api import ACCOUNT_SID
from tests.support.live import background, wait_for

ROOT = Path(__file__).parents[2]
FAKE_DAILY = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).with_name("fake_daily")), str(ROOT)])}

ON_WEBRTC = ("webrtc", "whip", "retell", "pipecat-cloud")
ON_LIVEKIT = ("livekit", "livekit-room", "pipecat-livekit", "retell-livekit")
ON_DAILY = ("daily", "pipecat-daily", "pipecat-cloud-daily")
IN_A_BROWSER = ("browser", "browser-socket")
QUEUED_MS = {"browser-socket": 80}  # by the page itself, which counts as the agent's delay
ON_A_SOCKET = (
    "ws",
    "twilio",
    "twilio-twiml",
    "telnyx",
    "plivo",
    "exotel",
    "vonage",
    "genesys",
    "pipecat",
    "tel",
    "vapi",
    "vapi-squad",
    "vapi-workflow",
    "elevenlabs",
    "bland",
    "openai",
    "openai-live",
    "gemini",
    "grok",
    "nova-sonic",
)
ROWS = ("sip", "audiosocket", *ON_A_SOCKET, *ON_WEBRTC, *ON_LIVEKIT, *ON_DAILY, "browser")


@contextmanager
def far_ends(folder, port, *options):
    log = folder / "far-ends.log"
    with background([sys.executable, "-m", "tests.far_ends", port, *options], log, cwd=ROOT) as process:
        wait_for(lambda: "serving" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield


def target(row, case, port):
    at, headers = f"127.0.0.1:{port}/{row}/{case}", {"headers": {"Authorization": f"Bearer {KEY}"}}
    model = {"url": f"{row}:agent-1", "api_key": KEY, "base_url": f"http://{at}"}
    hosted = model | {"variables": {"name": "Ada"}}
    match row:
        case plugin.FAR_END.NAME:
            return plugin.target(case, port)
        case "sip":
            return {"url": f"sip:agent@127.0.0.1:{port + SIP_CASES.index(case)}"}
        case "audiosocket":
            return audiosocket.target(case, port)
        case "ws":
            return {"url": f"ws://{at}/pcm", **headers}
        case "pipecat" | "telnyx":
            return {"url": f"{row}+ws://{at}/{row}", **headers}
        case "twilio":
            return {"url": f"twilio+ws://{at}/twilio", "auth_token": KEY, "parameters": {"plan": "gold"}}
        case "twilio-twiml":
            return {"url": f"twilio+http://{at}/voice", "auth_token": KEY, "caller_id": "+15555550123"}
        case "plivo" | "exotel" | "vonage":
            keys = {"plivo": {"auth_token": KEY}, "vonage": {"signature_secret": KEY}}.get(row, {})
            return {"url": f"{row}+http://{at}/{row}-answer", **keys}
        case "genesys":
            keys = {"api_key": TOKEN, "client_secret": b64encode(KEY.encode()).decode()}
            return {"url": f"genesys+ws://{at}/genesys?bot=desk", "parameters": {"plan": "gold"}, **keys}
        case "webrtc":
            return {"url": f"webrtc+http://{at}/api/offer", "body": {"plan": "gold"}, **headers}
        case "whip":
            return {"url": f"whip+http://{at}/whip", **headers}
        case "browser":
            click = [] if case == "unclicked" else "Start call"
            return {"url": f"browser+http://{at}/page?offer=page-offer", "click": click, **headers}
        case "browser-socket":
            click = [{"element": "Your name", "text": "Ada"}, "Let's go", "Talk to us"]
            return {"url": f"browser+http://{at}/host-page", "click": click, **headers}
        case "livekit":
            keys = {"api_key": "devkey", "api_secret": KEY if case == "refused" else "secret"}
            about = {"metadata": {"plan": "gold"}, "attributes": {"tier": "1"}, "participant_kind": "sip"}
            return {"url": f"livekit+ws://127.0.0.1:{port}", "agent_name": f"{row}/{case}", **keys, **about}
        case "livekit-room":
            secret = KEY if case == "refused" else API_SECRET
            token = token_to(f"{row}/{case}", secret=secret, canUpdateOwnMetadata=True)
            return {"url": f"livekit+ws://127.0.0.1:{port}", "token": token}
        case "daily":
            return {"url": f"daily+http://{at}/daily?t={TOKEN}"}
        case "pipecat-livekit" | "pipecat-daily":
            return {"url": f"webrtc+http://{at}/start", "body": {"plan": "gold"}, **headers}
        case "tel":
            ours = {"bind": f"127.0.0.1:{port + 9}", "public_url": f"http://127.0.0.1:{port + 9}"}
            account = {"account_sid": ACCOUNT_SID, "auth_token": KEY, "base_url": f"http://{at}"}
            return {"url": "tel:+1 555 555 0199", "caller_id": "+15555550100", **ours, **account}
        case "retell-livekit":
            return hosted | {"url": "retell:agent-1"}
        case "pipecat-cloud-daily":
            return hosted | {"url": "pipecat-cloud:agent-1", "transport": "daily"}
        case "grok":
            return model | {"base_url": f"http://{at}/xai"}
        case "nova-sonic":
            return {
                "url": f"{row}:{NOVA_SONIC}",
                "base_url": f"http://127.0.0.1:{port + BEDROCK_PORT}/{row}/{case}",
                **AWS_KEYS,
            }
        case "bland":
            return hosted | {"stream_url": f"ws://{at}/bland"}
        case "openai-live":
            return model | {"url": "openai:gpt-live-1.2"}
        case "openai" | "gemini":
            return model
    return hosted
