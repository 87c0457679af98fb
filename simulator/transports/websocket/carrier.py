"""What phone carriers' media streams share: numbered JSON events, mu-law audio, marks and `clear`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from simulator.audio.codecs import g711
from simulator.audio.samples import FRAME_MS, Pcm
from simulator.transports.dialect import AudioDialect, Event, Mark, Message, mu_law_in, to_base64


class Carrier(AudioDialect, ABC):
    rate = g711.RATE
    sends_keys = True

    def __init__(self, call: dict[str, str]) -> None:
        """`call` holds the ids that `start` and `stop` carry."""
        self._call = call
        self._sent = self._chunks = 0

    def audio(self, pcm: Pcm) -> Message:
        self._chunks += 1
        counters = {"chunk": str(self._chunks), "timestamp": str((self._chunks - 1) * FRAME_MS)}
        return self._event("media", {"track": "inbound", **counters, "payload": to_base64(pcm, mu_law=True)})

    def closing(self) -> Iterable[Message]:
        return [self._event("stop", self._call)]

    def _events_of(self, document: dict[str, Any]) -> Iterator[Event]:
        match document.get("event"):
            case "media":
                yield mu_law_in(document["media"]["payload"])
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
