"""Asterisk's AudioSocket, with ringtest as Asterisk and the agent as the TCP server.

Each message is a type byte, a 16-bit big-endian length and a payload:
https://docs.asterisk.org/Configuration/Channel-Drivers/AudioSocket/
"""

import asyncio
import os
import socket
import struct
import time
from collections import deque
from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import urlsplit
from uuid import UUID

import numpy as np
from pydantic import SecretStr, field_validator

from simulator.plugins import (
    AsyncWireSettings,
    CallFailed,
    Dialling,
    Ending,
    Key,
    Leg,
    MediaNeeds,
    QueuePlayout,
    Target,
    Transport,
    Wire,
    samples_since,
)

RATE = 8000  # the only one that the dialplan's AudioSocket() uses
HEADER = struct.Struct(">BH")
HANG_UP, CALL_ID, DTMF, AUDIO, ERROR = 0x00, 0x01, 0x03, 0x10, 0xFF

_MAX_UNSENT_BYTES = 10 * RATE * 2  # ten seconds
_MESSAGES_BETWEEN_TICKS = 20
_REFUSED_WITHIN_S = 1


class AudioSocketTarget(Target):
    """What a user writes: `example-audiosocket://host:port`, and these options beside those of every target."""

    environment: ClassVar = {"uuid": ("AUDIOSOCKET_UUID",)}

    # The protocol has no password, so some servers admit only a UUID that they know. A `Key` is never stored.
    uuid: Key | None = None

    @field_validator("url")
    @classmethod
    def _has_a_host_and_a_port(cls, url: str) -> str:
        parts = urlsplit(url)
        if not parts.hostname or not parts.port:
            raise ValueError("needs a host and a port. Write it like example-audiosocket://127.0.0.1:9092.")
        return url

    @field_validator("uuid")
    @classmethod
    def _is_a_uuid(cls, uuid: Key | None) -> Key | None:
        return uuid and SecretStr(str(UUID(uuid.get_secret_value())))

    @property
    def line_rates(self) -> list[int]:
        return [RATE]


async def dial(target: AudioSocketTarget, dialling: Dialling) -> Leg:
    """Runs in the control process. AudioSocket has no signalling, so it only says where the wire is to connect."""
    url = urlsplit(target.url)
    # A UUID is all that the protocol has room for. The call's trace id is as long as one.
    trace_id = dialling.traceparent.split("-")[1]
    uuid = UUID(target.uuid.get_secret_value() if target.uuid else trace_id)
    call_id = dialling.call_id if target.uuid else uuid  # a credential is masked, and tells no two calls apart
    return Leg(Connection(url.hostname, url.port, uuid, target.ring_timeout_s), call_id=call_id)


@dataclass(frozen=True)
class Connection(AsyncWireSettings):
    """It is pickled, and sent to a media process."""

    host: str | None
    port: int | None
    uuid: UUID
    timeout_s: float

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        server = f"{self.host}:{self.port}"
        try:
            async with asyncio.timeout(self.timeout_s):
                reader, writer = await asyncio.open_connection(self.host, self.port)
        except TimeoutError:
            raise CallFailed(Ending("no_answer", f"{server} did not answer within {self.timeout_s:g} s.")) from None
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise CallFailed(Ending("unreachable", f"Cannot connect to {server}: {why}.")) from None
        return AudioSocketWire(reader, writer, self.uuid)


class AudioSocketWire(Wire):
    """Carries one call's audio. It shares an event loop with other calls, so no method may block."""

    is_stream = True  # linear PCM in order, with no timestamps
    sends_keys = True  # as DTMF messages. Without this, ringtest mixes tones into the audio.
    playout: QueuePlayout

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, uuid: UUID) -> None:
        super().__init__(QueuePlayout(RATE))
        self._writer = writer
        self._arrived: deque[tuple[int, bytes]] = deque()
        self._write(CALL_ID, uuid.bytes)
        self._reading = asyncio.create_task(self._read(reader))

    def send(self, payload: bytes, position: int) -> None:
        """Called every 20 ms, with the caller's next frame of 16-bit little-endian PCM."""
        if self._writer.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self.end(Ending("connection_lost", "The AudioSocket server stopped reading."))
        for key in self.released_keys(position):
            self._write(DTMF, key.encode())
        self._write(AUDIO, payload)

    def receive(self, origin_ns: int) -> None:
        """Called every 20 ms. Each piece is placed by when it arrived, and every latency is measured from that."""
        while self._arrived:
            arrival_ns, pcm = self._arrived.popleft()
            self.playout.queue(np.frombuffer(pcm, "<i2"), samples_since(origin_ns, arrival_ns, RATE))

    def close(self) -> None:
        """Asterisk hangs up by closing the socket, with no message."""
        self._reading.cancel()
        self._writer.close()

    def _write(self, kind: int, payload: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(HEADER.pack(kind, len(payload)) + payload)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        """Only "agent_hung_up" counts against the agent. A broken line must never look like a silent agent."""
        connected_s = time.monotonic()
        try:
            ending = await self._read_until_the_end(reader)
        except asyncio.IncompleteReadError:
            ending = Ending("connection_lost", "The AudioSocket connection closed in the middle of a message.")
        except OSError:
            ending = Ending("connection_lost", "The AudioSocket connection was reset.")
        # The protocol has no refusal. A server that does not want a call ends it at once.
        has_spoken = self._arrived or self.playout.received_audio
        if not has_spoken and time.monotonic() - connected_s < _REFUSED_WITHIN_S:
            said = 'The call ended at once, before the server sent any audio. Check the target\'s "uuid".'
            ending = Ending("rejected", f"{said} {ending.detail}".strip())
        self.end(ending)

    async def _read_until_the_end(self, reader: asyncio.StreamReader) -> Ending:
        while first := await reader.read(1):
            kind, length = HEADER.unpack(first + await reader.readexactly(2))
            if kind == HANG_UP:
                return Ending("agent_hung_up")
            if kind == ERROR:
                code = (await reader.readexactly(length)).hex() or "with no code"
                return Ending("connection_lost", f"The AudioSocket server reported an error {code}.")
            if kind != AUDIO or not length or length % 2:  # Asterisk too ends the call on any other type
                what = f"type 0x{kind:02x}, length {length}"
                return Ending("connection_lost", f"The AudioSocket server sent a malformed message: {what}.")
            pcm = await reader.readexactly(length)
            self._arrived.append((time.monotonic_ns(), pcm))
            if len(self._arrived) % _MESSAGES_BETWEEN_TICKS == 0:
                await asyncio.sleep(0)  # reading does not yield while more has arrived, which would delay other calls
        return Ending("agent_hung_up", "The AudioSocket server closed the connection.")


TRANSPORT = Transport(
    about="Asterisk's AudioSocket, over TCP",
    target=AudioSocketTarget,
    dial=dial,
    media=MediaNeeds(modules=(__name__,)),
)
