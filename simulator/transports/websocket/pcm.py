"""Binary PCM16 mono frames, both ways."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from simulator.spec.targets.web import PcmTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import AudioDialect, Event, object_in
from simulator.transports.http import Endpoint
from simulator.transports.websocket.client import WebSocketLeg


class PlainPcm(AudioDialect):
    """Binary messages are audio. A subclass gives text messages its own meaning."""

    def __init__(self, rate: int) -> None:
        self.rate = rate

    def read(self, message: bytes | str) -> Iterable[Event]:
        return [self.pcm_in(message, self.rate)] if isinstance(message, bytes) else self._read_text(message)

    def _read_text(self, message: str) -> Iterator[Event]:
        if _is_clear(message):
            yield self.clear()


def _is_clear(text: str) -> bool:
    """No standard covers text messages here, so any other text is left to the application."""
    with suppress(ValueError, RecursionError):
        document = object_in(text)
        return "clear" in (document.get("type"), document.get("event"))
    return text.strip() == "clear"


async def dial(target: PcmTarget, dialling: Dialling) -> Leg:
    return WebSocketLeg(Endpoint.of(target, dialling), PlainPcm(target.sample_rate), call_id=dialling.call_id)
