"""Pipecat's protobuf WebSocket, with RTVI inside it."""

import io
import json
import wave
from collections.abc import Iterable, Iterator

import numpy as np
from google.protobuf.message import DecodeError

from simulator.audio.samples import Pcm
from simulator.spec.targets.web import PipecatTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Audio, AudioDialect, Event, Message, checked_rate
from simulator.transports.http import Endpoint
from simulator.transports.rtvi import Rtvi
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pipecat_frames import Frame


class PipecatProtobuf(AudioDialect):
    transcript_advice = Rtvi.transcript_advice

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._rtvi = Rtvi()

    def opening(self) -> Iterable[Message]:
        return map(_wrapped, self._rtvi.opening())

    def audio(self, pcm: Pcm) -> Message:
        audio = {"audio": super().audio(pcm), "sample_rate": self.rate, "num_channels": 1}
        return bytes(Frame(audio=audio).SerializeToString())

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return map(_wrapped, self._rtvi.pressed(keys))

    def read(self, message: bytes | str) -> Iterator[Event]:
        try:
            frame = Frame.FromString(message)
        except (DecodeError, TypeError):
            raise ValueError("it is not one of Pipecat's protobuf frames") from None
        kind = frame.WhichOneof("frame")
        if kind == "audio":
            yield self._mono(frame.audio.audio, frame.audio.sample_rate, frame.audio.num_channels)
        elif kind == "interruption":
            yield self.clear()
        elif kind == "message":
            yield from self._rtvi.read(frame.message.data)
            self.sends_keys = self._rtvi.sends_keys

    def _mono(self, data: bytes, rate: int, channels: int) -> Audio:
        if data[:4] == b"RIFF" and data[8:12] == b"WAVE":  # the transport's add_wav_header
            try:
                with wave.open(io.BytesIO(data)) as file:
                    data = file.readframes(file.getnframes())
            except (wave.Error, EOFError):
                raise ValueError("its WAV header is broken") from None
        audio = self.pcm_in(data, checked_rate(rate))
        return Audio(audio.pcm.reshape(-1, channels).mean(axis=1).astype(np.int16), rate) if channels > 1 else audio


def _wrapped(message: Message) -> Message:
    return bytes(Frame(message={"data": json.dumps(message)}).SerializeToString())


async def dial(target: PipecatTarget, dialling: Dialling) -> Leg:
    return WebSocketLeg(Endpoint.of(target, dialling), PipecatProtobuf(target.sample_rate), call_id=dialling.call_id)
