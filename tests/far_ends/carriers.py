"""Agents behind Plivo, Exotel, Vonage and Genesys. Each is the reference agent, sending its turns ahead.

Plivo's and Vonage's SDKs check the signatures and write the webhooks' replies, and Plivo's types check every message.
Exotel and Genesys have no Python SDK, so these follow Exotel's docs and Genesys's reference server.
"""

import hmac
import json
import re
import time
from base64 import b64encode
from uuid import UUID

from aiohttp import web
from plivo import plivoxml
from plivo.utils.signature_v3 import validate_v3_signature
from plivo_stream import types as plivo_types
from vonage_jwt import verify_signature
from vonage_voice import Connect, Talk, WebsocketEndpoint

from simulator.agent.dialects import AudioHookDialect, ExotelDialect, PlivoDialect, VonageDialect
from tests.far_ends.line import KEY, TOKEN, Line, require

routes = web.RouteTableDef()
ROOT = "/{row}/{case}"
PLIVO_EVENTS = {
    "start": plivo_types.StartEvent,
    "media": plivo_types.MediaEvent,
    "dtmf": plivo_types.DtmfEvent,
    "playedStream": plivo_types.PlayedStreamEvent,
    "clearedAudio": plivo_types.ClearedAudioEvent,
}
SIGNED_FOR_GENESYS = {
    "@request-target",
    "@authority",
    "audiohook-organization-id",
    "audiohook-session-id",
    "audiohook-correlation-id",
    "x-api-key",
}


def parameters_in(opening):
    """The custom values in a carrier's first messages."""
    for message in opening:
        match message:
            case {"extra_headers": text}:
                return dict(pair.split("=", 1) for pair in re.split("[;,]", text) if pair)
            case {"start": start}:
                return start.get("customParameters", start.get("custom_parameters"))
            case {"parameters": {"inputVariables": variables}}:
                return variables
            case {"event": "websocket:connected", "content-type": _, **rest}:
                return rest
    return {}


class Checked:
    """Mixed into one of the reference agent's dialects, it sees each JSON message first."""

    def __init__(self, request):
        super().__init__()
        self.request, self.line = request, Line.new(request)
        self.seen = self.line.seen

    def read(self, message):
        if isinstance(message, str):
            document = json.loads(message)
            self.seen["parameters"] = self.seen.get("parameters") or parameters_in([document])
            self.check(document)
        return super().read(message)

    def check(self, document):
        pass

    async def take_the_call(self):
        return await self.line.take_socket(self.request, self, sends_ahead=True)


class PlivoSide(Checked, PlivoDialect):
    def check(self, document):
        PLIVO_EVENTS[document["event"]].model_validate(document, strict=True)

    def audio(self, pcm):
        return plivo_types.PlayAudioEvent.model_validate_json(super().audio(pcm)).model_dump_json(by_alias=True)

    def clear(self):
        return plivo_types.ClearAudioEvent.model_validate_json(super().clear()).model_dump_json(by_alias=True)


class ExotelSide(Checked, ExotelDialect):
    rate = 16_000
    expects_a_goodbye = True

    def check(self, document):
        if document["event"] == "start":
            assert document["start"]["media_format"]["sample_rate"] == "16000"
        self.seen["hung_up"] |= document["event"] == "stop" and document["stop"]["reason"] == "callended"


class VonageSide(Checked, VonageDialect):
    rate = 24_000

    def read(self, message):
        assert isinstance(message, str) or len(message) == 960
        return super().read(message)


class GenesysSide(Checked, AudioHookDialect):
    expects_a_goodbye = True

    def check(self, document):
        types = self.seen.setdefault("types", [])
        types.append(document["type"])
        assert (document["version"], document["seq"]) == ("2", len(types))
        assert UUID(document["id"]) == UUID(self.request.headers["Audiohook-Session-Id"])
        assert document["serverseq"] <= self._seq
        assert re.fullmatch(r"PT\d+(\.\d+)?S", document["position"])
        self.seen["hung_up"] |= document["type"] == "close" and document["parameters"] == {"reason": "end"}


def is_signed_by_plivo(request, form):
    """An upgrade is signed with http:// too."""
    nonce, signature = (request.headers.get(f"X-Plivo-Signature-V3{end}", "") for end in ("-Nonce", ""))
    return validate_v3_signature(
        request.method, f"http://{request.host}{request.raw_path}", nonce, KEY, signature, form
    )


def is_signed_by_vonage(request):
    return verify_signature(request.headers["Authorization"].removeprefix("Bearer "), KEY)


def is_signed_by_genesys(request):
    described = request.headers["Signature-Input"].removeprefix("sig1=")
    names = re.findall(r'"([^"]+)"', described.partition(")")[0])
    about = {name: value.strip('"') for name, value in re.findall(r";(\w+)=([^;]+)", described)}
    derived = {"@request-target": request.raw_path, "@authority": request.host}
    lines = [f'"{name}": {derived.get(name) or request.headers[name]}' for name in names]
    digest = hmac.digest(KEY.encode(), "\n".join([*lines, f'"@signature-params": {described}']).encode(), "sha256")
    return (
        request.headers["Signature"] == f"sig1=:{b64encode(digest).decode()}:"
        and set(names) >= SIGNED_FOR_GENESYS
        and about["keyid"] == request.headers["X-API-KEY"] == TOKEN
        and len(about["nonce"]) >= 22
        and int(about["created"]) <= time.time() < int(about["expires"])
    )


def beside(request, name, login=""):
    return f"ws://{login}{request.host}{request.url.parent.path}/{name}"


@routes.post(ROOT + "/plivo-answer")
async def plivo_answer(request):
    require(is_signed_by_plivo(request, dict(await request.post())), "signature")
    stream = plivoxml.StreamElement(
        beside(request, "plivo?b=two%20words&a=1"),
        bidirectional=True,
        keepCallAlive=True,
        contentType="audio/x-mulaw;rate=8000",
        extraHeaders="plan=gold",
    )
    response = plivoxml.ResponseElement().add(plivoxml.SpeakElement("One moment.")).add(stream)
    return web.Response(text=response.to_string(), content_type="application/xml")


@routes.get(ROOT + "/plivo")
async def plivo(request):
    require(is_signed_by_plivo(request, {}), "signature")
    return await PlivoSide(request).take_the_call()


@routes.get(ROOT + "/exotel-answer")
async def exotel_answer(request):
    require(request.query.keys() >= {"CallSid", "CallFrom", "CallTo"}, "query")
    return web.json_response({"url": beside(request, "exotel?sample-rate=16000&plan=gold", f"key:{TOKEN}@")})


@routes.get(ROOT + "/exotel")
async def exotel(request):
    require(request.headers.get("Authorization") == f"Basic {b64encode(f'key:{TOKEN}'.encode()).decode()}", "key")
    return await ExotelSide(request).take_the_call()


@routes.get(ROOT + "/vonage-answer")
async def vonage_answer(request):
    require(is_signed_by_vonage(request), "signature")
    require(request.query.keys() >= {"to", "from", "uuid", "conversation_uuid"}, "query")
    endpoint = WebsocketEndpoint(
        uri=beside(request, "vonage"),
        contentType="audio/l16;rate=24000",
        headers={"plan": "gold"},
        authorization={"type": "vonage"},
    )
    ncco = [Talk(text="One moment."), Connect(endpoint=[endpoint], from_=request.query["to"])]
    return web.json_response([action.model_dump(mode="json", by_alias=True, exclude_none=True) for action in ncco])


@routes.get(ROOT + "/vonage")
async def vonage(request):
    require(is_signed_by_vonage(request), "signature")
    return await VonageSide(request).take_the_call()


@routes.get(ROOT + "/genesys")
async def genesys(request):
    require(is_signed_by_genesys(request), "signature")
    return await GenesysSide(request).take_the_call()
