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

    def hanging_up(self) -> Iterable[bytes | str]:
        return ()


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


class PlivoDialect(CarrierDialect):
    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        self._stream_id = json.loads(message)["streamId"]
        return super().read(message)

    def audio(self, pcm: Pcm) -> bytes | str:
        payload = base64.b64encode(PCMU.encode(pcm).tobytes()).decode()
        return self._event("playAudio", media={"contentType": "audio/x-mulaw", "sampleRate": RATE, "payload": payload})

    def clear(self) -> bytes | str:
        return self._event("clearAudio", streamId=self._stream_id)


class ExotelDialect(AgentDialect):
    rate = RATE
    _stream_sid = None

    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        event = json.loads(message)
        if event["event"] == "start":
            self._stream_sid = event["start"]["stream_sid"]
        elif event["event"] == "media":
            yield from super().read(base64.b64decode(event["media"]["payload"]))
        elif event["event"] == "dtmf":
            yield event["dtmf"]["digit"]

    def audio(self, pcm: Pcm) -> bytes | str:
        payload = base64.b64encode(pcm.astype("<i2").tobytes()).decode()
        return json.dumps({"event": "media", "stream_sid": self._stream_sid, "media": {"payload": payload}})

    def clear(self) -> bytes | str:
        return json.dumps({"event": "clear", "stream_sid": self._stream_sid})


class VonageDialect(AgentDialect):
    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        if isinstance(message, bytes):
            yield from super().read(message)
        elif (event := json.loads(message))["event"] == "websocket:dtmf":
            yield event["digit"]

    def clear(self) -> bytes | str:
        return '{"action": "clear"}'


class AudioHookDialect(AgentDialect):
    rate = RATE
    _seq = 0

    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        if isinstance(message, bytes):
            yield PCMU.decode(message)
            return
        self._last = json.loads(message)
        match self._last["type"]:
            case "open":
                self.replies.append(self._message("opened", media=self._last["parameters"]["media"][:1]))
            case "ping":
                self.replies.append(self._message("pong"))
            case "close":
                self.replies.append(self._message("closed"))
            case "dtmf":
                yield self._last["parameters"]["digit"]

    def audio(self, pcm: Pcm) -> bytes | str:
        return PCMU.encode(pcm).tobytes()

    def clear(self) -> bytes | str:
        return self._message("event", entities=[{"type": "barge_in", "data": {}}])

    def hanging_up(self) -> Iterable[bytes | str]:
        return [self._message("disconnect", reason="completed")]

    def _message(self, kind: str, **parameters: Any) -> str:
        self._seq += 1
        envelope = {"version": "2", "id": self._last["id"], "seq": self._seq, "clientseq": self._last["seq"]}
        return json.dumps(envelope | {"type": kind, "parameters": parameters})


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
