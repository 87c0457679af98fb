"""A LiveKit room: a new one, with the agent dispatched to it by our token, or the one that the user's token names."""

import secrets
import socket
import time
import warnings
from dataclasses import dataclass, field
from datetime import timedelta

from simulator.spec.targets.rooms import LiveKitRoomTarget, LiveKitTarget
from simulator.tape.tape import Ending
from simulator.transports.base import AsyncWireSettings, CallFailed, Dialling, Leg, Wire
from simulator.transports.rooms.roster import CALLER_NAME, SharedRoom

_TOKEN_LIFE = timedelta(minutes=10)  # only for joining: the server refreshes it
_ROOM_LINGERS_S = 5  # after we have left. Its end also ends the agent's job.
_CLOCK_SKEW_S = 60
_CALLER_NUMBER, _AGENT_NUMBER = "+15555550100", "+15555550199"
# The server tells a caller nothing of a dispatch that failed, so the two causes look alike.
_MAY_BE_FULL = (
    'If it is running, it may be over its load limit, by default 70% CPU: look for "at full capacity" in its log. '
    'Then add workers, lower the concurrency or set "max_calls". Load from ringtest on its machine counts too.'
)
_START_THE_AGENT = (
    "Start the agent in this room, for example from a setup hook. A token dispatches an agent only to a room that is "
    "new. If the agent has the token's identity too, the server has put it out."
)


@dataclass(frozen=True)
class LiveKitSettings(AsyncWireSettings):
    url: str = field(repr=False)
    token: str = field(repr=False)
    timeout_s: float
    sends_keys: bool
    if_nobody_joins: str = ""
    is_a_phone: bool = False
    shared: SharedRoom | None = None  # None for a room that was made for this call alone

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        # Only a media process loads the SDK.
        from simulator.transports.rooms.livekit_shared_wire import SharedLiveKitWire
        from simulator.transports.rooms.livekit_wire import LiveKitWire

        if self.shared:
            wire: LiveKitWire = SharedLiveKitWire(rate, self.sends_keys, self.is_a_phone, self.shared)
        else:
            wire = LiveKitWire(rate, self.sends_keys, self.is_a_phone)
        return await wire.answered(self.url, self.token, self.timeout_s, self.if_nobody_joins)


async def dial(target: LiveKitTarget | LiveKitRoomTarget, dialling: Dialling) -> Leg:
    return _to_a_new_room(target, dialling) if isinstance(target, LiveKitTarget) else _to_the_room(target, dialling)


def _to_the_room(target: LiveKitRoomTarget, dialling: Dialling) -> Leg:
    claims = target.claims
    grants, expiry = claims.get("video", {}), claims.get("exp")
    if isinstance(expiry, int | float) and expiry < time.time() - _CLOCK_SKEW_S:
        raise CallFailed(Ending("rejected", "The target's token has expired. Make a new one."))
    settings = LiveKitSettings(
        target.room_url,
        target.token_value or "",
        target.ring_timeout_s,
        sends_keys=grants.get("canPublishData") is not False,
        if_nobody_joins=_START_THE_AGENT,
        is_a_phone=claims.get("kind") == "sip",
        shared=SharedRoom(target.agent_identity, dialling.headers),
    )
    return Leg(settings, call_id=grants.get("room"))


def _to_a_new_room(target: LiveKitTarget, dialling: Dialling) -> Leg:
    from livekit import api

    warnings.filterwarnings("ignore", "The HMAC key is")  # too short, as that of `livekit-server --dev` is
    # A job can read the room's name before it joins. Newer fields, such as a dispatch's attributes, make an older
    # server refuse the token. The random part is for a second dial: only a new room dispatches an agent.
    room = f"ringtest-{secrets.token_hex(6)}-{dialling.call_id}"
    name, deployment = target.agent_name or "", target.deployment
    dispatch = api.RoomAgentDispatch(agent_name=name, metadata=target.metadata, deployment=deployment)
    agents = [dispatch] if name or deployment else []
    is_a_phone = target.participant_kind != "standard"
    attributes = (_sip_attributes(target) if is_a_phone else {}) | dialling.added_to(target.attributes)
    number = attributes.get("sip.phoneNumber") if target.participant_kind == "sip" else None
    token = (
        api.AccessToken(target.api_key.get_secret_value(), target.api_secret.get_secret_value())
        .with_identity(f"sip_{number}" if number else "ringtest-caller")
        .with_name(f"Phone {number}" if number else CALLER_NAME)
        .with_kind("sip" if is_a_phone else "standard")
        .with_metadata(target.participant_metadata)
        .with_attributes(attributes)
        .with_ttl(_TOKEN_LIFE)
        .with_grants(api.VideoGrants(room_join=True, room=room))
        .with_room_config(api.RoomConfiguration(agents=agents, departure_timeout=_ROOM_LINGERS_S))
        .to_jwt()
    )
    settings = LiveKitSettings(target.address, token, target.ring_timeout_s, True, _advice_for(target), is_a_phone)
    return Leg(settings, call_id=room)


def _sip_attributes(target: LiveKitTarget) -> dict[str, str]:
    """Those that LiveKit's SIP service gives a call that has been answered."""
    # Only an inbound call has a rule. Without one, livekit-agents turns its echo warm-up off.
    inbound = {"sip.ruleID": "SDR_ringtest"} if target.participant_kind == "sip" else {}
    return inbound | {
        "sip.callID": f"SCL_{secrets.token_hex(6)}",
        "sip.callStatus": "active",
        "sip.trunkID": "ST_ringtest",
        "sip.phoneNumber": _CALLER_NUMBER,
        "sip.trunkPhoneNumber": _AGENT_NUMBER,
    }


def _advice_for(target: LiveKitTarget) -> str:
    named = f'the agent name "{target.agent_name}"' if target.agent_name else "no agent name"
    deployed = f'the deployment "{target.deployment}"' if target.deployment else "no deployment"
    change = '"deployment"' if target.agent_name else '"agent_name" or "deployment"'
    return f"Check that a worker with {named} and {deployed} is connected, or set {change}. {_MAY_BE_FULL}"
