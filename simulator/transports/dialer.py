"""Picks the transport for a target."""

import asyncio
import importlib
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING

from simulator.spec.targets import Target, hosted, web
from simulator.spec.targets.sip import CalledTarget, ListenTarget, SipLine
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg
from simulator.transports.sip.net.dialer import SipDialer
from simulator.transports.sip.net.listener import SipListener
from simulator.transports.sip.protocol.ladder import Ladder
from simulator.transports.watchdog import Watchdog

if TYPE_CHECKING:
    from simulator.transports.phone.dialer import PhoneDialer

_PACKAGE = "simulator.transports"

# Each of these modules has `async def dial(target) -> Leg`, as have the carriers and the hosted platforms.
_RECIPES = {
    "ws": "websocket.pcm",
    "wss": "websocket.pcm",
    "pipecat": "websocket.pipecat",
    "webrtc": "webrtc.pipecat",
    "whip": "webrtc.whip",
    "livekit": "rooms.livekit",
}


@dataclass(frozen=True)
class Needs:
    """What a call asks of its media process."""

    modules: tuple[str, ...] = ()  # to import before any call. With none, it runs the bare tick.
    sdk: str | None = None  # native code that can abort the process, so that no other call may share it
    usual_calls: int = 1  # that any core carries, before it has been measured


_SIP = Needs(usual_calls=128)
_WEBSOCKET = Needs((f"{_PACKAGE}.websocket.wire", f"{_PACKAGE}.websocket.pipecat"), usual_calls=32)
_WEBRTC = Needs((f"{_PACKAGE}.webrtc.wire",), usual_calls=8)
_LIVEKIT = Needs((f"{_PACKAGE}.rooms.livekit_wire",), "LiveKit's SDK")


def needs_of(target: Target) -> Needs:
    match target:
        case SipLine():
            return _SIP
        case web.LiveKitTarget():
            return _LIVEKIT
        case hosted.RetellTarget():  # only its reply says which of the two a call takes
            return Needs(_WEBRTC.modules + _LIVEKIT.modules, "the WebRTC or LiveKit library")
        case hosted.PipecatCloudTarget(transport="daily"):
            return Needs((f"{_PACKAGE}.rooms.daily_wire",), "Daily's SDK")
        case web.WhipTarget() | hosted.PipecatCloudTarget():
            return _WEBRTC
    return _WEBSOCKET


def recipe_for(target: Target) -> ModuleType:
    folder = "websocket.carriers" if isinstance(target, web.CarrierTarget) else "hosted"
    recipe = _RECIPES.get(target.kind, f"{folder}.{target.kind.replace('-', '_')}")
    return importlib.import_module(f"{_PACKAGE}.{recipe}")


class Dialer:
    def __init__(self) -> None:
        self.watchdog = Watchdog()
        self._sip = SipDialer(self.watchdog)
        self._listeners: list[tuple[ListenTarget, SipListener]] = []

    @cached_property
    def phone(self) -> "PhoneDialer":
        from simulator.transports.phone.dialer import PhoneDialer

        return PhoneDialer(self.watchdog)

    async def dial(self, target: Target, dialling: Dialling, ladder: Ladder, time_limit_s: float) -> Leg:
        """Raises CallFailed. If it is cancelled, it first stops the far end's ringing."""
        if isinstance(target, CalledTarget):
            return await self._sip.dial(target, dialling, ladder)
        if isinstance(target, ListenTarget):
            return await self._listener_for(target).take_call(dialling, ladder)
        if isinstance(target, hosted.PhoneTarget):
            return await self.phone.dial(target, time_limit_s)
        try:
            told = [dialling.history] if isinstance(target, hosted.SpeechModel) else []
            leg: Leg = await recipe_for(target).dial(target, *told)
        except (ValueError, TypeError) as error:  # such as an id or a URL that is none. Its text may hold a token.
            raise CallFailed(
                Ending("rejected", f"The reply that starts the call is unusable ({type(error).__name__}).")
            ) from None
        return leg

    async def close(self) -> None:
        await asyncio.gather(self._sip.close(), *(listener.close() for _, listener in self._listeners))
        if "phone" in vars(self):
            await self.phone.close()
        await self.watchdog.close()

    def _listener_for(self, target: ListenTarget) -> SipListener:
        if all(known != target for known, _ in self._listeners):
            self._listeners.append((target, SipListener(target, self.watchdog)))
        return next(listener for known, listener in self._listeners if known == target)
