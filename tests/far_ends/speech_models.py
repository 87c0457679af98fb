"""Mocks of Grok and Nova Sonic: the reference agent's, which here also refuse what the vendor documents as wrong.

Neither was compared with the vendor's server. tests/unit/test_nova_sonic.py holds the check of signatures to a
request that Amazon's SDK made, and tests/unit/test_grok.py holds Grok's events to the types of Pipecat's client.
"""

import hmac
import json
import re
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import quote

from aiohttp import web

from simulator.agent.bedrock_server import NovaSonicDialect, ServedStream, framed, serve_bedrock
from simulator.agent.grok_dialect import GrokDialect
from tests.far_ends.line import KEY, TOKEN, Line, require
from tests.far_ends.self_hosted import require_key

routes = web.RouteTableDef()
BEDROCK_PORT = 40  # after that of the other far ends
NOVA_SONIC = "amazon.nova-2-sonic-v1:0"
AWS_KEYS = {"access_key_id": "hush-key-id", "secret_access_key": KEY, "session_token": TOKEN}
PCM = {"type": "audio/pcm", "rate": 16_000}


class GrokSide(GrokDialect):
    def __init__(self, seen):
        super().__init__()
        self._seen = seen

    def read(self, message):
        event = json.loads(message)
        if event["type"] == "session.update":
            session = event["session"]
            assert session["turn_detection"]["type"] == "server_vad"
            assert session["audio"]["input"]["format"] == session["audio"]["output"]["format"] == PCM
            for tool in session.get("tools", ()):
                call = {"call_id": "t1", "name": tool["name"], "arguments": '{"rx": "605224"}'}
                self.replies.append(self.event("response.function_call_arguments.done", **call))
        elif event["type"] == "conversation.item.truncate":
            self._seen["truncated"] = event
        return super().read(message)


@routes.get("/{row:grok}/{case}/xai/realtime")
async def grok_socket(request):
    require_key(request)
    require(request.query["model"] == "agent-1", "model")
    line = Line.new(request)
    return await line.take_socket(request, GrokSide(line.seen), sends_ahead=True)


class SignatureChain:
    """Signature Version 4, with none of the caller's code."""

    def __init__(self, headers, secret=KEY):
        parts = r"AWS4-HMAC-SHA256 Credential=[^/]+/(.+?), ?SignedHeaders=(.+?), ?Signature=(\w+)"
        self._scope, names, self._last = re.fullmatch(parts, headers["authorization"]).groups()
        self._secret = secret
        fields = headers | {"host": headers[":authority"]}
        lines = "".join(f"{name}:{fields[name]}\n" for name in names.split(";"))
        request = "\n".join(
            ["POST", quote(headers[":path"].rstrip("?")), "", lines, names, "STREAMING-AWS4-HMAC-SHA256-EVENTS"]
        )
        signature = self._sign("AWS4-HMAC-SHA256", headers["x-amz-date"], sha256(request.encode()).hexdigest())
        self.is_valid = signature == self._last and self._scope.endswith("/bedrock/aws4_request")

    def follow(self, envelope):
        ms = envelope.headers[":date"]
        digests = (sha256(each).hexdigest() for each in (b"\x05:date\x08" + ms.to_bytes(8), envelope.payload))
        time = f"{datetime.fromtimestamp(ms // 1000, UTC):%Y%m%dT%H%M%SZ}"
        self._last = self._sign("AWS4-HMAC-SHA256-PAYLOAD", time, self._last, *digests)
        self.is_valid &= self._last == envelope.headers[":chunk-signature"].hex()

    def _sign(self, algorithm, time, *rest):
        scope = time[:8] + self._scope[8:]
        key = f"AWS4{self._secret}".encode()
        for part in (*scope.split("/"), "\n".join([algorithm, time, scope, *rest])):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex()


class SignedStream(ServedStream):
    chain = None
    has_had_its_last_frame = False

    def opened(self, envelope):
        self.chain.follow(envelope)
        assert self.chain.is_valid
        self.has_had_its_last_frame = not envelope.payload
        return envelope.payload

    def refuse(self, status, message):
        self.respond(status, {"content-type": "application/json"})
        self.write(json.dumps({"message": message}).encode())

    def fail(self, kind, message):
        payload = json.dumps({"message": message}).encode()
        self.write(framed({":message-type": "exception", ":exception-type": kind}, payload), is_last=True)


class NovaSonicSide(NovaSonicDialect):
    """It responds only once it has the instructions, and fails on an event that is out of order."""

    def __init__(self, accept=lambda: None):
        super().__init__()
        self.events, self.roles, self._open, self._accept = [], [], {}, accept

    def read(self, message):
        ((kind, body),) = json.loads(message)["event"].items()
        first = ("sessionStart", "promptStart")
        assert kind == first[len(self.events)] if len(self.events) < 2 else kind not in first
        if kind == "promptStart":
            self._prompt = body
            assert body["audioOutputConfiguration"]["sampleRateHertz"] == self.rate
            assert body["audioOutputConfiguration"]["voiceId"]
        assert kind.startswith("session") or body["promptName"] == self._prompt["promptName"]
        if kind == "contentStart":
            self._start(body)
        elif kind == "contentEnd":
            del self._open[body["contentName"]]
        elif kind in ("textInput", "audioInput", "toolResult"):
            start = self._open[body["contentName"]]
            assert kind.upper().startswith(start["type"])
            assert kind != "toolResult" or isinstance(json.loads(body["content"]), dict)
            assert kind != "textInput" or start["role"] == "SYSTEM" or len(body["content"].encode()) <= 1000
        else:
            assert not self._open
        if kind != "audioInput":
            self.events.append((kind, body))
        return super().read(message)

    def _start(self, body):
        assert body["contentName"] not in [each.get("contentName") for _, each in self.events]
        self._open[body["contentName"]] = body
        if body["type"] == "TEXT" and not body["interactive"]:
            assert "AUDIO" not in [each["type"] for each in self._open.values()]
            assert body["role"] == (("ASSISTANT", "USER")[len(self.roles) % 2] if self.roles else "SYSTEM")
            self.roles.append(body["role"])
        elif body["type"] == "AUDIO":
            assert self.roles
            assert body["audioInputConfiguration"]["sampleRateHertz"] == self.rate
            self._accept()
            for tool in self._prompt.get("toolConfiguration", {}).get("tools", ()):
                assert json.loads(tool["toolSpec"]["inputSchema"]["json"])["type"] == "object"
                use = {"toolUseId": "t1", "toolName": tool["toolSpec"]["name"], "content": '{"rx": "605224"}'}
                self.replies.append(self.event("toolUse", **use))


async def take_stream(stream):
    headers = await stream.headers
    row, case, path = headers[":path"].rstrip("?").split("/", 3)[1:]
    stream.chain = SignatureChain(headers)
    if case == "refused" or not stream.chain.is_valid:
        stream.refuse(403, f"The signature does not match. It should cover {headers.get('x-amz-security-token')}")
    elif case == "limited":
        stream.refuse(429, "Too many requests, please wait before trying again.")
    elif path != "model/amazon.nova-2-sonic-v1%3A0/invoke-with-bidirectional-stream":
        stream.refuse(400, "The provided model identifier is invalid.")
    elif case == "absent":
        await stream.reading
    else:
        line, side = Line(row, case), NovaSonicSide(stream.accept)
        trouble = {"abort": stream.writer.transport.abort, "garble": lambda: stream.write(bytes(range(40)))}
        await line.converse(stream, side, sends_ahead=True, **trouble)
        goodbye = [kind for kind, _ in side.events[-3:]] == ["contentEnd", "promptEnd", "sessionEnd"]
        line.seen["hung_up"] = goodbye and stream.has_had_its_last_frame


async def serve(port):
    return await serve_bedrock(take_stream, "127.0.0.1", port + BEDROCK_PORT, SignedStream)
