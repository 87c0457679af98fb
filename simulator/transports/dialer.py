"""Picks the transport for a target."""

from simulator.spec.target import Target
from simulator.transports.base import Leg
from simulator.transports.sip.dialer import SipDialer
from simulator.transports.websocket import WebSocketSettings


class Dialer:
    def __init__(self) -> None:
        self._sip = SipDialer()

    async def dial(self, target: Target) -> Leg:
        """Raises CallFailed. If it is cancelled, it first stops the far end's ringing."""
        if target.is_sip:
            return await self._sip.dial(target)
        return Leg(WebSocketSettings(target.url, target.header_values, target.line_rate, target.ring_timeout / 1000))

    def close(self) -> None:
        self._sip.close()
