"""What phone carriers' streams share, and what a socket that closes before the agent has sent anything means."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from aiohttp import WSCloseCode

from simulator.audio.codecs import g711
from simulator.audio.samples import FRAME_MS, Pcm
from simulator.spec.frameworks import Framework
from simulator.spec.targets.carriers import CarrierTarget
from simulator.spec.urls import secrets_in
from simulator.tape.tape import Ending
from simulator.transports.base import Leg
from simulator.transports.dialect import Audio, AudioDialect, Event, Mark, Message, mu_law_in, to_base64
from simulator.transports.http import Endpoint
from simulator.transports.websocket.client import WebSocketLeg

_CRASH_CODES = (WSCloseCode.ABNORMAL_CLOSURE, WSCloseCode.INTERNAL_ERROR)  # a server's, when its handler raises
_START_UP_MS = 5000  # a bot may import its libraries in its first call
_REFUSAL_MS = 1000  # any later, it may have heard the caller, and hung up on them


class Carrier(AudioDialect, ABC):
    rate = g711.RATE
    sends_keys = True
    is_mu_law = True  # or else 16-bit little-endian PCM
    pipecat_needs = ""  # the variables without which Pipecat's `create_transport` raises for this carrier
    framework: Framework | None = None  # that the target says it is
    _position_ms = 0  # of the end of the caller's frame that is being sent
    _has_heard = False

    def read(self, message: bytes | str) -> Iterable[Event]:
        self._has_heard = True
        return self._read(message)

    def tick(self, *, is_playing: bool) -> Iterable[Event]:
        self._position_ms += FRAME_MS
        return ()

    def closed(self, ending: Ending, code: int) -> Ending:
        if self._has_heard:
            return ending
        if ending.is_the_agents and self._position_ms <= _REFUSAL_MS:
            return Ending("rejected", f"The agent closed the stream at its start, and sent nothing. {ending.detail}")
        if code in _CRASH_CODES and self._position_ms <= _START_UP_MS:
            return Ending(ending.reason, f"{ending.detail} The agent had sent nothing yet.{self._advice_for_pipecat}")
        return ending

    @property
    def _advice_for_pipecat(self) -> str:
        """The exception stays in the bot's log, so the advice gives the words by which to know it there."""
        if not self.pipecat_needs or self.framework not in (None, "pipecat"):
            return ""
        return (
            ' If it is a Pipecat bot, look in its log for "auto_hang_up is enabled but missing required parameters". '
            f"That means it has no carrier credentials: start it with {self.pipecat_needs} set to any text, or give "
            "its serializer auto_hang_up=False."
        )

    @abstractmethod
    def _read(self, message: bytes | str) -> Iterable[Event]: ...

    def _payload(self, pcm: Pcm) -> str:
        return to_base64(pcm, mu_law=self.is_mu_law)

    def _audio_in(self, payload: str) -> Audio:
        return mu_law_in(payload) if self.is_mu_law else self.base64_pcm_in(payload, self.rate)


class MediaStream(Carrier):
    """Twilio's messages, which Telnyx and Exotel follow: numbered JSON events, with `media`, `mark` and `clear`."""

    def __init__(self, call: dict[str, str]) -> None:
        """`call` holds the ids that `start` and `stop` carry."""
        self._call = call
        self._sent = self._chunks = 0

    def audio(self, pcm: Pcm) -> Message:
        self._chunks += 1
        counters = {"chunk": str(self._chunks), "timestamp": str((self._chunks - 1) * FRAME_MS)}
        return self._event("media", {"track": "inbound", **counters, "payload": self._payload(pcm)})

    def closing(self) -> Iterable[Message]:
        return [self._event("stop", self._call)]

    def _events_of(self, document: dict[str, Any]) -> Iterator[Event]:
        match document.get("event"):
            case "media":
                yield self._audio_in(document["media"]["payload"])
            case "mark":
                yield Mark(partial(self._event, "mark", {"name": document["mark"]["name"]}))
            case "clear":
                yield self.clear()

    def _event(self, name: str, body: dict[str, Any]) -> dict[str, Any]:
        self._sent += 1
        return {"event": name, **self._envelope(str(self._sent)), name: body}

    @abstractmethod
    def _envelope(self, number: str) -> dict[str, str]:
        """The message's number and the stream's id, under this carrier's names for them."""


def stream_leg(
    target: CarrierTarget, endpoint: Endpoint, dialect: Carrier, call_id: str, credentials: Iterable[str] = ()
) -> Leg:
    """`credentials` are those that a webhook has issued, besides any in the stream's URL."""
    dialect.framework = target.known_framework
    return WebSocketLeg(endpoint, dialect, call_id=call_id, credentials=[*secrets_in(endpoint.url), *credentials])
