"""Agents that a user hosts. Each checks the request, and then has the reference agent take the call."""

import json

from aiohttp import web
from twilio.request_validator import RequestValidator

from simulator.agent.dialects import AgentDialect, CarrierDialect, PipecatDialect
from tests.far_ends.line import KEY, Line, require

routes = web.RouteTableDef()
ROOT = "/{row}/{case}"


class MarkingSide(CarrierDialect):
    expects_a_goodbye = True

    def __init__(self, seen):
        super().__init__()
        self._seen = seen

    def read(self, message):
        event = json.loads(message)
        if event["event"] == "start":
            self._seen["start"] = event["start"]
        self._seen["hung_up"] |= event["event"] == "stop"
        return super().read(message)


def require_signature(request, scheme, form):
    url = f"{scheme}://{request.host}{request.raw_path}"
    require(RequestValidator(KEY).validate(url, form, request.headers.get("X-Twilio-Signature", "")), "signature")


def require_key(request):
    require(request.headers.get("Authorization") == f"Bearer {KEY}", "key")


@routes.get(ROOT + "/pcm")
async def pcm(request):
    require_key(request)
    unknown_opcode = b"\x8f\x00"
    return await Line.new(request).take_socket(
        request, AgentDialect(), garble=lambda: request.transport.write(unknown_opcode)
    )


@routes.get(ROOT + "/pipecat")
async def pipecat(request):
    require_key(request)
    return await Line.new(request).take_socket(request, PipecatDialect())


@routes.get(ROOT + "/telnyx")
async def telnyx(request):
    line = Line.new(request)
    return await line.take_socket(request, MarkingSide(line.seen))


@routes.get(ROOT + "/twilio")
async def twilio(request):
    require_signature(request, "ws", {})
    line = Line.new(request)
    return await line.take_socket(request, MarkingSide(line.seen), sends_ahead="twiml" in request.path)


@routes.post(ROOT + "/voice")
async def voice(request):
    require_signature(request, "http", await request.post())
    return web.Response(text="<Response><Say>One moment.</Say><Redirect>connect?leg=2</Redirect></Response>")


@routes.post(ROOT + "/connect")
async def connect(request):
    form = await request.post()
    require_signature(request, "http", form)
    stream = f'<Stream url="ws://{request.host}{request.url.parent.path}/twilio">'
    parameter = f'<Parameter name="from" value="{form["From"]}"/>'
    return web.Response(
        text=f'<?xml version="1.0"?><Response><Connect>{stream}{parameter}</Stream></Connect></Response>'
    )


@routes.post(ROOT + "/api/offer")
async def offer(request):
    require_key(request)
    body = await request.json()
    require(body["type"] == "offer" and body["request_data"]["plan"] == "gold", "offer")
    return web.json_response({"sdp": await Line.new(request).take_offer(body["sdp"]), "type": "answer"})


@routes.post(ROOT + "/whip")
async def whip(request):
    require_key(request)
    require(request.content_type == "application/sdp", "type")
    answer = await Line.new(request).take_offer(await request.text(), hangs_up_by_closing=False)
    return web.Response(status=201, text=answer, content_type="application/sdp", headers={"Location": "session"})


@routes.delete(ROOT + "/session")
async def end_session(request):
    require_key(request)
    Line.of(request).seen["hung_up"] = True
    return web.Response()
