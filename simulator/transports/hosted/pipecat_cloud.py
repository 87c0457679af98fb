"""Pipecat Cloud, through its WebRTC offer proxy or a Daily room."""

import socket
from dataclasses import dataclass, field

from simulator.spec.targets.hosted import PipecatCloudTarget
from simulator.transports.base import AsyncWireSettings, Dialling, Leg, Wire
from simulator.transports.hosted import deep_merged
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.webrtc.pipecat import start_session


@dataclass(frozen=True)
class DailySettings(AsyncWireSettings):
    room_url: str = field(repr=False)
    token: str | None = field(repr=False)
    timeout_s: float

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.rooms.daily_wire import DailyWire

        return await DailyWire(rate).answered(self.room_url, self.token, self.timeout_s)


@reads_a_reply
async def dial(target: PipecatCloudTarget, dialling: Dialling) -> Leg:
    api = Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    agent = api.at("v1", "public", target.address)
    request = {"createDailyRoom": target.transport == "daily", "body": dialling.added_to(target.variables)}
    if target.transport == "webrtc":
        return await start_session(agent, deep_merged(request | {"enableDefaultIceServers": True}, target.body))
    reply = await agent.at("start").request("The start request", json=deep_merged(request, target.body))
    token = reply.find("dailyToken")
    settings = DailySettings(reply.require("dailyRoom"), token, target.ring_timeout_s)
    return Leg(settings, call_id=reply.find("sessionId"), credentials=[token] if isinstance(token, str) else [])
