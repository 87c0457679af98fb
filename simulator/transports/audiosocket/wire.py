"""A call's TCP connection, inside the media process.

It reads the socket itself. asyncio's transport stops reading when a write fails, which would lose a hang-up frame.
"""

import asyncio
import socket
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import Samples, samples_since
from simulator.caller.playout import QueuePlayout
from simulator.tape.tape import Ending, LineReport
from simulator.transports.audiosocket import frames
from simulator.transports.base import CLOSE_WAIT_S, AsyncWireSettings, CallFailed, Wire, cause_of
from simulator.transports.dialect import Audio

_READ_BYTES = 2**16
_MOST_READS_AT_THE_END = 256
_UNACKNOWLEDGED_MS = 5000
_MAX_UNSENT_S = 10
_REFUSAL_NS = 2_000_000_000  # a server that leaves this soon, with no audio sent, did not take the call
_MOST_AHEAD_S = 1  # more than a phone's jitter buffer holds

_MAY_HAVE_CRASHED = "it closed the connection with no hang-up frame, as a crash would too"
_IS_AHEAD = (
    f"The agent sent its audio over {_MOST_AHEAD_S} s ahead of time, and ringtest played all of it. "
    "Asterisk passes each frame on at once, so a phone may drop most of it. Send one 20 ms frame every 20 ms."
)


@dataclass(frozen=True)
class AudioSocketSettings(AsyncWireSettings):
    host: str
    port: int
    uuid: UUID = field(repr=False)  # a server may use it as a password
    timeout_s: float

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        try:
            async with asyncio.timeout(self.timeout_s):
                return AudioSocketWire(await self._open(), self.uuid, rate)
        except OSError as error:
            host = f"[{self.host}]" if ":" in self.host else self.host
            detail = f"Cannot connect to {host}:{self.port}: {cause_of(error)}. Is the agent's server running there?"
            raise CallFailed(Ending("unreachable", detail)) from None

    async def _open(self) -> socket.socket:
        """Tries each address in turn, as Asterisk does."""
        loop, failures = asyncio.get_running_loop(), []
        for family, kind, _, _, address in await loop.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM):
            try:
                return await _connected(socket.socket(family, kind), address)
            except OSError as error:
                failures.append(error)
        raise failures[-1]


async def _connected(tcp: socket.socket, address: tuple[object, ...]) -> socket.socket:
    try:
        tcp.setblocking(False)
        tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # else a dead network would look like a silent agent for minutes
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MS)
        await asyncio.get_running_loop().sock_connect(tcp, address)
    except BaseException:
        tcp.close()
        raise
    return tcp


class AudioSocketWire(Wire):
    is_stream = True
    playout: QueuePlayout

    def __init__(self, tcp: socket.socket, uuid: UUID, rate: int) -> None:
        super().__init__(QueuePlayout(rate))
        self._socket, self._uuid, self._rate = tcp, uuid, rate
        self._reader = frames.FrameReader()
        self._to_line = LiveResampler(rate, rate)
        self._arrived: deque[tuple[int, Audio]] = deque()
        self._unsent = bytearray(frames.id_frame(uuid))
        self._refusal_until_ns = time.monotonic_ns() + _REFUSAL_NS
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(tcp, self._read)
        self._flush()

    @property
    def sends_keys(self) -> bool:
        return True

    @property
    def report(self) -> LineReport:
        advice = f"The server took the connection. Look for the UUID {self._uuid} in its log."
        return LineReport(silence_advice=advice, hang_up_doubt=self.hang_up_doubt)

    def send(self, payload: bytes, position: Samples) -> None:
        if self.ending:
            return
        self._unsent += b"".join(map(frames.dtmf_frame, self.released_keys(position)))
        self._unsent += frames.audio_frame(bytes(payload), self._rate)
        self._flush()
        if len(self._unsent) > _MAX_UNSENT_S * 2 * self._rate:
            self.end(Ending("connection_lost", "The agent stopped reading from the AudioSocket."))

    def receive(self, origin_ns: int) -> None:
        while self._arrived:
            arrival_ns, audio = self._arrived.popleft()
            arrival = samples_since(origin_ns, arrival_ns, self._rate)
            if audio.rate != self._to_line.from_rate:
                self._to_line = LiveResampler(audio.rate, self._rate)
            if len(pcm := self._to_line.convert(audio.pcm)):
                self.playout.queue(pcm, arrival)
            if self.playout.end - arrival > _MOST_AHEAD_S * self._rate:
                self.caveat = _IS_AHEAD

    def close(self) -> None:
        """Asterisk sends no hang-up frame: it only closes. Unread audio would turn our close into a reset."""
        self._loop.remove_reader(self._socket)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._closing = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        with self._socket, suppress(OSError):
            async with asyncio.timeout(CLOSE_WAIT_S - 2):
                while await self._loop.sock_recv(self._socket, _READ_BYTES):
                    await asyncio.sleep(0)

    def _flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError as error:  # what it sent before may say why. A broken pipe follows an orderly close.
            for _ in range(_MOST_READS_AT_THE_END):
                if not self.ending:
                    self._read(None if isinstance(error, BrokenPipeError) else error)
            self._on_closed(error)

    def _read(self, earlier: OSError | None = None) -> None:
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            self._on_closed(error)
            return
        arrival_ns = time.monotonic_ns()
        if not data:
            self._on_closed(earlier)
        for event in self._reader.feed(data) if not self.ending else ():
            if isinstance(event, Audio):
                self._arrived.append((arrival_ns, event))
                self._refusal_until_ns = 0
            else:
                self._finish(event, has_left=event.reason == "agent_hung_up")

    def _on_closed(self, error: OSError | None) -> None:
        if self.ending:
            return
        if error or self._reader.is_inside_a_frame:
            why = cause_of(error) if error else "it closed in the middle of a frame"
            detail = f"The AudioSocket closed without a goodbye: {why}. To hang up, send a hang-up frame."
            self._finish(Ending("connection_lost", detail), has_left=True)
        else:  # Asterisk takes this for a hang-up
            self.hang_up_doubt = _MAY_HAVE_CRASHED
            self._finish(Ending("agent_hung_up"), has_left=True)

    def _finish(self, ending: Ending, *, has_left: bool) -> None:
        self._loop.remove_reader(self._socket)
        if has_left and time.monotonic_ns() < self._refusal_until_ns:
            detail = (
                f"The server ended the call at once, with no audio. It may be full, or may not know the UUID "
                f'{self._uuid}. Register that in a "setup" hook, or set "uuid" on the target.'
            )
            ending = Ending("rejected", detail)
        self.end(ending)
