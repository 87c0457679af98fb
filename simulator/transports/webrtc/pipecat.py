"""JSON offer and answer, as Pipecat's SmallWebRTC takes them, and the start route, which may lead to a room instead."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from yarl import URL

from simulator.spec.targets.rooms import NEEDS_DAILY, has_daily
from simulator.spec.targets.web import IceServer, WebRtcTarget
from simulator.tape.tape import Ending
from simulator.transports import built_in
from simulator.transports.base import CallFailed, Dialling, Leg
from simulator.transports.http import Endpoint, Reply, reads_a_reply
from simulator.transports.rooms.daily import DailySettings
from simulator.transports.rooms.livekit import LiveKitSettings
from simulator.transports.rooms.roster import SharedRoom
from simulator.transports.rtvi import Rtvi
from simulator.transports.webrtc.settings import WebRtcSettings, ice_servers_in
from simulator.transports.webrtc.signalling import Signalling

_OUR_BOT = SharedRoom(has_our_bot=True)
# The runner answers a bare 500 without these.
_RUNNER_NEEDS = {"daily": "DAILY_API_KEY", "livekit": "LIVEKIT_URL, LIVEKIT_API_KEY and LIVEKIT_API_SECRET"}
_CARRIERS = ("twilio", "telnyx", "plivo", "exotel")
_NAME_THE_TRANSPORT = 'If the bot meets its callers in a room, set the target\'s "transport" to daily or livekit.'


class JsonOffer(Signalling):
    def __init__(self, endpoint: Endpoint, body: dict[str, Any]) -> None:
        super().__init__(endpoint)
        self._extra = {"request_data": body} if body else {}

    async def answer_to(self, offer: str) -> str:
        reply = await self.endpoint.request("The offer", json={"sdp": offer, "type": "offer", **self._extra})
        self.starts_slowly = reply.find("pc_id") is not None  # only Pipecat has this
        return reply.require("sdp")


@reads_a_reply
async def dial(target: WebRtcTarget, dialling: Dialling) -> Leg:
    # Pipecat's runner gives its bot the body, and none of the headers.
    endpoint, body = Endpoint.of(target, dialling), dialling.added_to(target.body)
    url = URL(target.address)
    if url.name != "start":
        return _leg(JsonOffer(endpoint, body), target.ice_servers, dialling.call_id)
    root = replace(endpoint, url=str(url.parent.with_query(url.query)))
    try:
        reply = await _start(root, target.transport or "webrtc", body)
    except CallFailed as refused:  # a runner that was started with -t refuses any other transport, and starts no bot
        if refused.ending.status != 400 or target.transport:
            raise
        reply = await _start(root, await _only_transport(root, refused.ending), body)
    if reply.find("dailyRoom"):
        return leg_to_daily(reply, root.timeout_s)
    if reply.find("url") and reply.find("token"):
        return _leg_to_livekit(reply, root.timeout_s)
    if target.transport in _RUNNER_NEEDS:
        raise CallFailed(Ending("rejected", f"The start request got a reply that names no {target.transport} room."))
    try:
        return _leg_to_session(root, reply, target.ice_servers, _NAME_THE_TRANSPORT)
    except CallFailed as unusable:
        raise _with_advice(unusable.ending, _NAME_THE_TRANSPORT) from None


async def start_session(root: Endpoint, request: dict[str, Any], ice_servers: Sequence[IceServer]) -> Leg:
    reply = await root.at("start").request("The start request", json={"transport": "webrtc", **request})
    return _leg_to_session(root, reply, ice_servers)


def leg_to_daily(reply: Reply, timeout_s: float) -> Leg:
    _require_daily()
    token = found if isinstance(found := reply.find("dailyToken"), str) else None
    settings = DailySettings(reply.require("dailyRoom"), token, timeout_s, _OUR_BOT)
    leg = Leg(settings, call_id=reply.find("sessionId"), credentials=[token] if token else [])
    leg.media = built_in.IN_DAILY
    return leg


def _leg_to_livekit(reply: Reply, timeout_s: float) -> Leg:
    token, advice = reply.require("token"), "See the bot's log."
    settings = LiveKitSettings(reply.require("url"), token, timeout_s, True, advice, shared=_OUR_BOT)
    leg = Leg(settings, call_id=reply.find("sessionId"), credentials=[token])
    leg.media = built_in.IN_LIVEKIT
    return leg


def _leg_to_session(root: Endpoint, reply: Reply, ice_servers: Sequence[IceServer], if_no_agent: str = "") -> Leg:
    session = reply.require("sessionId")
    signalling = JsonOffer(root.at("sessions", session, "api", "offer"), {})
    signalling.if_no_agent_comes = if_no_agent
    return _leg(signalling, [*ice_servers, *ice_servers_in(reply.find("iceConfig", "iceServers"))], session)


def _leg(signalling: Signalling, ice_servers: Sequence[IceServer], call_id: str) -> Leg:
    return Leg(WebRtcSettings(signalling, ice_servers, ("chat", Rtvi())), call_id=call_id)


async def _start(root: Endpoint, transport: str, body: dict[str, Any]) -> Reply:
    request: dict[str, Any] = {"transport": transport, "body": body}
    if transport == "daily":
        _require_daily()  # before a bot is left waiting in a room
        request["createDailyRoom"] = True
    try:
        return await root.at("start").request("The start request", json=request)
    except CallFailed as refused:
        if refused.ending.status == 500 and transport in _RUNNER_NEEDS:
            raise _with_advice(refused.ending, f"Check that the bot has {_RUNNER_NEEDS[transport]}.") from None
        raise


async def _only_transport(root: Endpoint, refusal: Ending) -> str:
    """The kind of room that the runner is limited to. Raises CallFailed, with the refusal and what to do about it."""
    offered = None
    with suppress(CallFailed):
        offered = (await root.at("status").request("The status request", "GET")).find("transports")
    url = URL(root.url)
    sockets = url.with_scheme("wss" if url.scheme == "https" else "ws").with_user(None).with_query(None)
    match offered:
        case ["daily" | "livekit" as room]:
            return str(room)
        case ["websocket"]:
            raise _with_advice(refusal, f"Call pipecat+{sockets / 'ws-client'} instead.")
        case [carrier] if carrier in _CARRIERS:
            raise _with_advice(refusal, f"Call {carrier}+{sockets / 'ws'} instead.")
        case [_]:
            raise CallFailed(refusal)
    raise _with_advice(refusal, _NAME_THE_TRANSPORT)


def _require_daily() -> None:
    if not has_daily():
        raise CallFailed(Ending("simulator_error", f"The bot uses a Daily room, so the call {NEEDS_DAILY}"))


def _with_advice(ending: Ending, advice: str) -> CallFailed:
    return CallFailed(replace(ending, detail=f"{ending.detail.rstrip('.')}. {advice}"))
