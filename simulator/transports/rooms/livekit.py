"""A fresh LiveKit room, with the agent dispatched to it by our token."""

import secrets
import socket
import warnings
from dataclasses import dataclass, field
from datetime import timedelta

from simulator.spec.targets.web import LiveKitTarget
from simulator.transports.base import AsyncWireSettings, Dialling, Leg, Wire

_TOKEN_LIFE = timedelta(minutes=10)  # only for joining: the server refreshes it
_ROOM_LINGERS_S = 5  # after we have left. Its end also ends the agent's job.


@dataclass(frozen=True)
class LiveKitSettings(AsyncWireSettings):
    url: str = field(repr=False)
    token: str = field(repr=False)
    timeout_s: float
    sends_keys: bool
    if_nobody_joins: str = ""

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.rooms.livekit_wire import LiveKitWire  # only a media process loads the SDK

        wire = LiveKitWire(rate, self.sends_keys)
        return await wire.answered(self.url, self.token, self.timeout_s, self.if_nobody_joins)


async def dial(target: LiveKitTarget, dialling: Dialling) -> Leg:
    from livekit import api

    warnings.filterwarnings("ignore", "The HMAC key is")  # too short, as that of `livekit-server --dev` is
    # A job can read the room's name before it joins. Newer fields, such as a dispatch's attributes, make an older
    # server refuse the token. The random part is for a second dial: only a new room dispatches an agent.
    room = f"ringtest-{secrets.token_hex(6)}-{dialling.call_id}"
    if name := target.agent_name:
        agents = [api.RoomAgentDispatch(agent_name=name, metadata=target.metadata)]
        advice = f'Check that a worker with the agent name "{name}" is running and connected to this server.'
    else:
        agents = []
        advice = 'Check that a worker is running. If it has an agent name, set "agent_name" or LIVEKIT_AGENT_NAME.'
    token = (
        api.AccessToken(target.api_key.get_secret_value(), target.api_secret.get_secret_value())
        .with_identity("ringtest-caller")
        .with_name("ringtest")
        .with_kind(target.participant_kind)
        .with_metadata(target.participant_metadata)
        .with_attributes(dialling.added_to(target.attributes))
        .with_ttl(_TOKEN_LIFE)
        .with_grants(api.VideoGrants(room_join=True, room=room))
        .with_room_config(api.RoomConfiguration(agents=agents, departure_timeout=_ROOM_LINGERS_S))
        .to_jwt()
    )
    return Leg(LiveKitSettings(target.address, token, target.ring_timeout_s, True, advice), call_id=room)
