"""The agent's side of each WebSocket dialect. It shares no code with the caller's, so each checks the other."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from simulator.agent.settings import WIDE_RATE
from simulator.audio.codecs.g711 import PCMU, RATE
from simulator.audio.samples import Pcm
from simulator.transports.websocket.pipecat_frames import Frame


class AgentDialect:
    """The base dialect: binary PCM."""

    rate = WIDE_RATE

    def __init__(self) -> None:
        self.replies: list[bytes | str] = []  # to be sent next

    def read(self, message: bytes | str) -> Iterable[Pcm | str]:
        """The audio frames and the keys in a message."""
        return [np.frombuffer(message, "<i2", len(message) // 2)] if isinstance(message, bytes) else []

    def audio(self, pcm: Pcm) -> bytes | str:
        return pcm.astype("<i2").tobytes()

    def clear(self) -> bytes | str:
        return '{"type": "clear"}'


class CarrierDialect(AgentDialect):
    """Twilio's and Telnyx's differ only in the stream's id, which Telnyx does not ask for."""

    rate = RATE
    _stream_sid = None

    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        event = json.loads(message)
        if event["event"] == "start":
            self._stream_sid = event["start"].get("streamSid")
        elif event["event"] == "media":
            yield PCMU.decode(base64.b64decode(event["media"]["payload"]))
        elif event["event"] == "dtmf":
            yield event["dtmf"]["digit"]

    def audio(self, pcm: Pcm) -> bytes | str:
        return self._event("media", media={"payload": base64.b64encode(PCMU.encode(pcm).tobytes()).decode()})

    def clear(self) -> bytes | str:
        return self._event("clear")

    def _event(self, name: str, **body: Any) -> str:
        return json.dumps({"event": name, **({"streamSid": self._stream_sid} if self._stream_sid else {}), **body})


class PipecatDialect(AgentDialect):
    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        frame = Frame.FromString(message)
        if frame.HasField("audio"):
            yield from super().read(frame.audio.audio)
        elif frame.HasField("message"):
            keys, replies = read_rtvi(frame.message.data)
            self.replies += [Frame(message={"data": reply}).SerializeToString() for reply in replies]
            yield from keys

    def audio(self, pcm: Pcm) -> bytes | str:
        audio = {"audio": super().audio(pcm), "sample_rate": self.rate, "num_channels": 1}
        return bytes(Frame(audio=audio).SerializeToString())

    def clear(self) -> bytes | str:
        return bytes(Frame(interruption={}).SerializeToString())


def read_rtvi(text: str) -> tuple[list[str], list[str]]:
    """The keys in a message, and the replies to it."""
    message = json.loads(text)
    if message["type"] == "client-ready":
        ready = {"label": "rtvi-ai", "type": "bot-ready", "id": message["id"], "data": {"version": "2.1.0"}}
        return [], [json.dumps(ready)]
    return (message["data"]["buttons"] if message["type"] == "dtmf" else []), []
