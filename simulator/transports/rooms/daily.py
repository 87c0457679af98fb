"""A Daily room."""

import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from simulator.spec.targets.rooms import DailyTarget
from simulator.transports.base import AsyncWireSettings, Dialling, Leg, Wire
from simulator.transports.rooms.roster import SharedRoom


@dataclass(frozen=True)
class DailySettings(AsyncWireSettings):
    room_url: str = field(repr=False)
    token: str | None = field(repr=False)
    timeout_s: float
    room: SharedRoom

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.rooms.daily_wire import DailyWire  # only a media process loads the SDK

        return await DailyWire(rate, self.room).answered(self.room_url, self.token, self.timeout_s)


async def dial(target: DailyTarget, dialling: Dialling) -> Leg:
    room = SharedRoom(target.agent_identity, dialling.headers)
    settings = DailySettings(target.room_url, target.token_value, target.ring_timeout_s, room)
    return Leg(settings, call_id=urlsplit(target.room_url).path.strip("/"))
