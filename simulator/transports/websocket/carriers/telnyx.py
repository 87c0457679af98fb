"""Telnyx Media Streaming in its two-way RTP mode, with ringtest as Telnyx."""

import uuid
from collections.abc import Iterable, Iterator

from simulator.spec.targets.web import CarrierTarget
from simulator.transports.base import Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.http import Endpoint
from simulator.transports.websocket.carrier import Carrier
from simulator.transports.websocket.client import WebSocketSettings


class Telnyx(Carrier):
    def __init__(self, target: CarrierTarget, call_id: str) -> None:
        super().__init__({"call_control_id": call_id})
        self._about = {"from": target.caller_id, "to": target.called, "custom_parameters": target.parameters}
        self._stream_id = str(uuid.uuid4())

    def opening(self) -> Iterable[Message]:
        media_format = {"encoding": "PCMU", "sample_rate": self.rate, "channels": 1}
        start = self._call | self._about | {"media_format": media_format}
        return [{"event": "connected", "version": "1.0.0"}, self._event("start", start)]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._event("dtmf", {"digit": key}) for key in keys]

    def read(self, message: bytes | str) -> Iterator[Event]:
        yield from self._events_of(object_in(message))

    def _envelope(self, number: str) -> dict[str, str]:
        return {"sequence_number": number, "stream_id": self._stream_id}


async def dial(target: CarrierTarget) -> Leg:
    call_id = f"v3:{uuid.uuid4().hex}"
    endpoint = Endpoint(target.address, target.header_values, target.ring_timeout_s)
    return Leg(WebSocketSettings(endpoint, Telnyx(target, call_id)), call_id=call_id)
