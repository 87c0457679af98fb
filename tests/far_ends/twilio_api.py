"""A mock of Twilio's Calls API, with its signed callbacks and its media stream."""

import asyncio
import base64
import json
from xml.etree import ElementTree

import aiohttp
from aiohttp import web
from twilio.request_validator import RequestValidator

from simulator.agent.dialects import CarrierDialect
from simulator.audio.codecs.g711 import PCMU
from tests.far_ends.line import KEY, Line, require
from tests.far_ends.self_hosted import ROOT

routes = web.RouteTableDef()
ACCOUNT_SID, CALL_SID, STREAM_SID = "AC" + "1" * 32, "CA" + "2" * 32, "MZ" + "3" * 32
CALLS = f"{ROOT}/2010-04-01/Accounts/{ACCOUNT_SID}/Calls"
NEVER_CONNECTED = {"absent": "no-answer", "busy": "busy", "busy-and-no-callbacks": "busy", "bad-number": "failed"}
LIMITED_PARAMETERS = "Invalid or disallowed parameters provided - trial accounts have limited parameter access"


class StreamSide(CarrierDialect):
    def read(self, message):
        event = json.loads(message)
        if event["event"] == "mark":
            self.replies.append(message)
            return []
        return [PCMU.decode(base64.b64decode(event["media"]["payload"]))] if event["streamSid"] == STREAM_SID else []


@routes.post(CALLS + ".json")
async def create(request):
    form = await request.post()
    credentials = base64.b64encode(f"{ACCOUNT_SID}:{KEY}".encode()).decode()
    require(request.headers["Authorization"] == f"Basic {credentials}", "credentials")
    if request.match_info["case"] == "trial":  # as in Twilio's docs, it takes few parameters and drops <Stream>
        if set(form) - {"To", "From", "Url", "StatusCallback"}:
            return web.json_response({"code": 0, "message": LIMITED_PARAMETERS, "status": 400}, status=400)
    else:
        require("completed" in form.getall("StatusCallbackEvent") and int(form["TimeLimit"]) > 0, "form")
    line = Line.new(request)
    line.status, line.seen["dialled"] = "queued", [form["From"], form["To"]]
    line.placing = asyncio.create_task(place(line, form))
    if line.case == "slow-to-create":
        await asyncio.sleep(2)
    return web.json_response({"sid": CALL_SID, "status": "queued"}, status=201)


@routes.route("*", f"{CALLS}/{CALL_SID}.json")
async def fetch_or_update(request):
    line = Line.of(request)
    if (await request.post()).get("Status") == "completed":
        line.status, line.seen["hung_up"] = "completed", True
    return web.json_response({"sid": CALL_SID, "status": line.status})


async def place(line, form):
    signer = RequestValidator("another token" if line.case == "forged" else KEY)

    def post(url, status):
        fields = {"CallSid": CALL_SID, "CallStatus": status}
        return session.post(url, data=fields, headers={"X-Twilio-Signature": signer.compute_signature(url, fields)})

    async def report(status):
        line.status = status
        if line.case not in ("busy-and-no-callbacks", "slow-to-create"):
            await post(form["StatusCallback"], status)

    async with aiohttp.ClientSession() as session:
        await report("ringing")
        if line.case in NEVER_CONNECTED:
            await report(NEVER_CONNECTED[line.case])
        if line.case in (*NEVER_CONNECTED, "rings-on", "slow-to-create") or line.case.endswith("ringing"):
            return
        await report("in-progress")
        async with post(form["Url"], "in-progress") as reply:
            twiml = await reply.text() if (reply.status, reply.content_type) == (200, "text/xml") else None
        if twiml is None or line.case == "trial":
            await report("completed")
            return
        url = ElementTree.fromstring(twiml).find("Connect/Stream").get("url")
        try:
            socket = await session.ws_connect(url, headers={"X-Twilio-Signature": signer.compute_signature(url, {})})
        except aiohttp.WSServerHandshakeError:
            await report("completed")
            return
        await socket.send_json({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        await socket.send_json({"event": "start", "streamSid": STREAM_SID, "start": {"streamSid": STREAM_SID}})
        if await line.converse(socket, StreamSide(), abort=lambda: socket.get_extra_info("socket").shutdown(2)):
            await socket.send_json({"event": "stop", "streamSid": STREAM_SID})
            await report("completed")
        await socket.close()
