"""Telnyx Media Streaming in its two-way RTP mode, with ringtest as Telnyx."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from simulator.spec.targets.carriers import CarrierTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.http import Endpoint
from simulator.transports.websocket.carrier import MediaStream, stream_leg

_TOKEN = "x-telnyx-streaming-auth-token"


class Telnyx(MediaStream):
    pipecat_needs = "TELNYX_API_KEY"

    def __init__(self, target: CarrierTarget, call_id: str, parameters: dict[str, str]) -> None:
        super().__init__({"user_id": str(uuid.UUID(int=0)), "call_control_id": call_id})
        self._token = {name.lower(): value for name, value in target.header_values.items()}.get(_TOKEN)
        self._about = {"from": target.caller_id, "to": target.called, "custom_parameters": parameters}
        self._stream_id = str(uuid.uuid4())

    def opening(self) -> Iterable[Message]:
        media_format = {"encoding": "PCMU", "sample_rate": self.rate, "channels": 1}
        start = self._call | self._about | {"call_session_id": str(uuid.uuid4()), "media_format": media_format}
        token = {"connected": {_TOKEN: self._token}} if self._token else {}
        return [{"event": "connected", "version": "1.0.0", **token}, self._event("start", start)]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        for key in keys:
            yield self._event("dtmf", {"digit": key}) | {"occurred_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}

    def _read(self, message: bytes | str) -> Iterator[Event]:
        yield from self._events_of(object_in(message))

    def _envelope(self, number: str) -> dict[str, str]:
        return {"sequence_number": number, "stream_id": self._stream_id}


async def dial(target: CarrierTarget, dialling: Dialling) -> Leg:
    call_id = f"v3:{uuid.uuid4().hex}"
    dialect = Telnyx(target, call_id, dialling.added_to(target.parameters))
    return stream_leg(target, Endpoint.of(target, dialling), dialect, call_id)
