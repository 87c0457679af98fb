"""The reference agent on HTTP: each WebSocket dialect, and each way to signal WebRTC."""

import asyncio
import secrets
from collections.abc import Mapping
from functools import partial
from xml.sax.saxutils import quoteattr

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from simulator.agent.behaviour import Behaviour
from simulator.agent.clips import AgentClips
from simulator.agent.dialects import (
    AgentDialect,
    AudioHookDialect,
    CarrierDialect,
    ExotelDialect,
    PipecatDialect,
    PlivoDialect,
    VonageDialect,
)
from simulator.agent.outbound import behaviour_for
from simulator.agent.settings import WIDE_RATE, AgentSettings, Fault
from simulator.agent.webrtc_call import WebRtcCall
from simulator.agent.websocket_call import WebSocketCall
from simulator.http_server import app_runner

log = structlog.get_logger(__name__)

# By the prefix of its URL, which is also its path.
_DIALECTS: dict[str, type[AgentDialect]] = {
    "twilio": CarrierDialect,
    "telnyx": CarrierDialect,
    "plivo": PlivoDialect,
    "exotel": ExotelDialect,
    "vonage": VonageDialect,
    "genesys": AudioHookDialect,
    "pipecat": PipecatDialect,
}


class WebServer:
    def __init__(self, host: str, settings: AgentSettings, clips: Mapping[int, AgentClips]) -> None:
        """`clips` are by sample rate."""
        self._host = host
        self._settings = settings
        self._clips = clips
        self._calls_so_far = 0
        self._webrtc_calls: dict[str, tuple[WebRtcCall, asyncio.Task[None]]] = {}
        app = web.Application(middlewares=[self._show_faults])
        for name, dialect in ({"": AgentDialect} | _DIALECTS).items():
            app.router.add_get(f"/{name}", partial(self._take_socket, dialect))
        app.router.add_post("/twiml", self._give_twiml)
        app.router.add_post("/start", self._start_session)
        app.router.add_post("/api/offer", self._take_json_offer)
        app.router.add_post("/sessions/{session}/api/offer", self._take_json_offer)
        app.router.add_post("/whip", self._take_sdp_offer)
        app.router.add_delete("/whip/{call}", self._end_webrtc_call)
        self._runner = app_runner(app, handler_cancellation=True, shutdown_timeout=0.2)

    async def start(self, port: int) -> dict[str, str]:
        """Returns its URLs, by transport."""
        await self._runner.setup()
        await web.TCPSite(self._runner, self._host, port).start()
        address = f"{self._host}:{self._runner.addresses[0][1]}"
        return {
            "websocket": f"ws://{address}/",
            **{name: f"{name}+ws://{address}/{name}" for name in _DIALECTS},
            "webrtc": f"webrtc+http://{address}/api/offer",
            "whip": f"whip+http://{address}/whip",
        }

    async def close(self) -> None:
        for call, _ in self._webrtc_calls.values():
            call.over.set()
        await asyncio.gather(*(task for _, task in self._webrtc_calls.values()))
        await self._runner.cleanup()

    @web.middleware
    async def _show_faults(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        log.info("request", method=request.method, path=request.path)
        faults = self._settings.for_call(self._calls_so_far + 1).faults
        self._calls_so_far += bool(faults & {Fault.BUSY, Fault.NEVER_ANSWERS})
        if Fault.BUSY in faults:
            raise web.HTTPServiceUnavailable
        if Fault.NEVER_ANSWERS in faults:
            await asyncio.Event().wait()
        return await handler(request)

    def _next_behaviour(self, rate: int) -> Behaviour:
        self._calls_so_far += 1
        return behaviour_for(self._settings.for_call(self._calls_so_far), self._clips[rate])

    async def _take_socket(self, dialect: type[AgentDialect], request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await WebSocketCall(socket, dialect(), self._settings, self._next_behaviour(dialect.rate)).converse()
        await socket.close()
        return socket

    async def _give_twiml(self, request: web.Request) -> web.Response:
        url = quoteattr(f"ws://{request.host}/twilio")
        twiml = f"<Response><Connect><Stream url={url}/></Connect></Response>"
        return web.Response(text=twiml, content_type="text/xml")

    async def _start_session(self, request: web.Request) -> web.Response:
        return web.json_response({"sessionId": secrets.token_hex(8)})

    async def _take_json_offer(self, request: web.Request) -> web.Response:
        try:
            offer = (await request.json())["sdp"]
        except (ValueError, KeyError, TypeError):
            raise web.HTTPBadRequest(text='The body must be JSON with an "sdp".') from None
        _, answer = await self._answer(str(offer))
        return web.json_response({"sdp": answer, "type": "answer"})

    async def _take_sdp_offer(self, request: web.Request) -> web.Response:
        call_id, answer = await self._answer(await request.text())
        location = {"Location": f"/whip/{call_id}"}
        return web.Response(status=201, body=answer.encode(), content_type="application/sdp", headers=location)

    async def _end_webrtc_call(self, request: web.Request) -> web.Response:
        if found := self._webrtc_calls.get(request.match_info["call"]):
            found[0].over.set()
        return web.Response()

    async def _answer(self, offer: str) -> tuple[str, str]:
        call_id = secrets.token_hex(8)
        call = WebRtcCall(self._host, self._next_behaviour(WIDE_RATE))
        conversing = asyncio.create_task(call.converse())
        self._webrtc_calls[call_id] = call, conversing
        conversing.add_done_callback(lambda _: self._webrtc_calls.pop(call_id))
        try:
            return call_id, await call.answer_to(offer)
        except ValueError as error:
            call.over.set()
            raise web.HTTPBadRequest(text=f"The offer is unusable: {error}.") from None
