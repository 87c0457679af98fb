"""JSON offer and answer, as Pipecat's SmallWebRTC takes them, with its start route and RTVI."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from yarl import URL

from simulator.spec.targets.web import IceServer, WebRtcTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.rtvi import Rtvi
from simulator.transports.webrtc.settings import WebRtcSettings, ice_servers_in
from simulator.transports.webrtc.signalling import Signalling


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
    return await start_session(root, {"body": body}, target.ice_servers)


async def start_session(root: Endpoint, request: dict[str, Any], ice_servers: Sequence[IceServer] = ()) -> Leg:
    reply = await root.at("start").request("The start request", json={"transport": "webrtc", **request})
    session = reply.require("sessionId")
    signalling = JsonOffer(root.at("sessions", session, "api", "offer"), {})
    return _leg(signalling, [*ice_servers, *ice_servers_in(reply.find("iceConfig", "iceServers"))], session)


def _leg(signalling: Signalling, ice_servers: Sequence[IceServer], call_id: str) -> Leg:
    return Leg(WebRtcSettings(signalling, ice_servers, ("chat", Rtvi())), call_id=call_id)
