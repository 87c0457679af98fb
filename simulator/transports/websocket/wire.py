"""A call's WebSocket, inside the media process."""

import asyncio
import itertools
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, Self

import aiohttp
import numpy as np
from aiohttp import WSMsgType

from simulator.audio.dsp import dtmf
from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import FRAME_MS, Samples, samples_since
from simulator.caller.playout import QueuePlayout
from simulator.tape.inside import Inside
from simulator.tape.tape import Ending, LineReport, Note
from simulator.transports.base import CLOSE_WAIT_S, CallFailed, Wire
from simulator.transports.dialect import (
    Answer,
    Audio,
    AudioDialect,
    Clear,
    ClientToolCall,
    ClientToolCancelled,
    Event,
    Keys,
    Mark,
    Message,
    as_text,
    events_in,
)
from simulator.transports.tool_log import ToolMissed
from simulator.transports.websocket.client_tools import ClientTools
from simulator.transports.websocket.pings import Pings

_MAX_UNSENT_MESSAGES = 10_000 // FRAME_MS
_MESSAGES_BETWEEN_TICKS = 20  # reading does not yield while more has arrived, so a burst would hold up the tick
_UNACKNOWLEDGED_MS = 5000
_MAX_UNANSWERED_HEARTBEATS = 2
_HEARTBEAT_OVERDUE_NS = 1_200_000_000
_LOOKS_EVERY_S = 0.02
_GOODBYE_WAIT_S = 1
_MAY_BE_FROZEN = "It has answered no ping either, so its socket may be frozen."


class WebSocket(Protocol):
    """Either of aiohttp's, or another connection with messages and pings. Its `receive` may raise CallFailed."""

    async def receive(self) -> aiohttp.WSMessage: ...
    async def send_str(self, data: str) -> None: ...
    async def send_bytes(self, data: bytes) -> None: ...
    async def ping(self) -> None: ...
    async def pong(self, message: bytes) -> None: ...
    async def close(self) -> object: ...
    def get_extra_info(self, name: str) -> Any: ...


class WebSocketWire(Wire):
    is_stream = True
    connection = "the WebSocket"  # in a message
    playout: QueuePlayout

    def __init__(
        self,
        opened: WebSocket,
        dialect: AudioDialect,
        rate: int,
        release: Callable[[], Awaitable[object]],
        to_leg: socket.socket | None = None,
    ) -> None:
        """`opened` must leave pings to us. `to_leg` is told of a freeze that shows only after our hang-up."""
        super().__init__(QueuePlayout(rate))
        self._socket = opened
        self._dialect = dialect
        self.transcript_advice = dialect.transcript_advice
        self._rate = rate
        self._to_line = LiveResampler(rate, rate)
        self._from_line: LiveResampler | None = None
        self._arrived: deque[tuple[int, Audio | Clear | Mark | Keys]] = deque()
        self._marks: deque[tuple[Samples, Mark]] = deque()
        self._unsent: asyncio.Queue[Message | None] = asyncio.Queue()
        self._settled = asyncio.Event()  # it is ready, or it has ended
        self._closing = asyncio.Event()
        self._to_leg = to_leg
        self._pings, self._ping_is_due = Pings(rate), asyncio.Event()
        self._heard_ns = 0
        self._heard_before_the_probe_ns = -1
        self._probed_at: Samples = 0
        self._unanswered_heartbeats = 0
        self._client_tools = ClientTools(dialect.stand_ins or {})
        if hasattr(socket, "TCP_USER_TIMEOUT") and (tcp := opened.get_extra_info("socket")):
            with suppress(OSError):  # else a dead network would look like a silent agent for minutes
                tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MS)
        self._queue(dialect.opening())
        self._task = asyncio.create_task(self._carry(release))

    async def answered(self, timeout_s: float) -> Self:
        """Raises CallFailed."""
        try:
            if not self._dialect.is_ready:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._settled.wait(), timeout_s)
            if self._dialect.is_ready:
                return self
            name = self._dialect.name
            if self.ending:
                raise CallFailed(Ending("rejected", f"{name} did not take the call. {self.ending.detail}".strip()))
            raise CallFailed(Ending("no_answer", f"{name} did not begin the call within {timeout_s:g} s."))
        except BaseException:
            self.close()
            raise

    @property
    def sends_keys(self) -> bool:
        return self._dialect.sends_keys

    @property
    def report(self) -> LineReport:
        advice = "" if self._heard_ns else _MAY_BE_FROZEN
        excuse = self._client_tools.excuse or self._dialect.excuse
        return LineReport(excuse=excuse, silence_advice=advice, freezes=tuple(self._pings.freezes))

    def inside(self, origin_ns: int, rate: int) -> Inside:
        inside = super().inside(origin_ns, rate)
        inside.transcript_gap = inside.transcript_gap or self._dialect.transcript_gap
        return inside

    def send(self, payload: bytes, position: Samples) -> None:
        if self.ending:
            return
        if self._unsent.qsize() > _MAX_UNSENT_MESSAGES:
            self.end(Ending("connection_lost", f"{self._dialect.name} stopped reading from {self.connection}."))
        self._queue(self._dialect.pressed(self.released_keys(position)))
        while self._marks and self._marks[0][0] <= position:
            self._queue([self._marks.popleft()[1].acknowledgement()])
        now_ns = time.monotonic_ns()
        self._handle(self._client_tools.due(now_ns), now_ns)
        self._handle(self._dialect.tick(is_playing=self.playout.end > position), now_ns)
        if position % self._rate == 0:
            self._probe(position)
        self._from_line = self._from_line or LiveResampler(self._rate, self._dialect.rate)
        if not self._dialect.is_paused:
            self._queue([self._dialect.audio(self._from_line.convert(np.frombuffer(payload, "<i2")))])

    def receive(self, origin_ns: int) -> None:
        while self._arrived:
            arrival_ns, event = self._arrived.popleft()
            arrival = samples_since(origin_ns, arrival_ns, self._rate)
            if self._from_line:  # our resamplers' delay, each way, would count as the agent's latency
                arrival = max(0, arrival - self._from_line.delay * self._rate // self._dialect.rate)
            if isinstance(event, Audio):
                if event.rate != self._to_line.from_rate:
                    self._to_line = LiveResampler(event.rate, self._rate)
                if len(pcm := self._to_line.convert(event.pcm)):
                    self.playout.queue(pcm, max(0, arrival - self._to_line.delay))
            elif isinstance(event, Mark):
                self._marks.append((self.playout.end, event))
            elif isinstance(event, Keys):
                self._press(event.keys, arrival)
            else:
                self._clear(arrival)

    def end(self, ending: Ending) -> None:
        if self._dialect.limit_reached and ending.reason == "connection_lost":
            ending = replace(ending, detail=f"{self._dialect.limit_reached} Shorten the scenario. {ending.detail}")
        super().end(ending)

    def close(self) -> None:
        is_overdue = self._unanswered_heartbeats and time.monotonic_ns() - self._heard_ns > _HEARTBEAT_OVERDUE_NS
        if not self._is_heard_since_the_probe and (is_overdue or self._pings.is_frozen):
            self.end(self._frozen)
        self._closing.set()

    @property
    def _frozen(self) -> Ending:
        return Ending("connection_lost", f"{self._dialect.name} stopped answering on {self.connection}.")

    @property
    def _is_heard_since_the_probe(self) -> bool:
        return self._heard_ns != self._heard_before_the_probe_ns

    def _probe(self, position: Samples) -> None:
        was_heard = self._is_heard_since_the_probe
        if heartbeat := self._dialect.heartbeat():
            self._unanswered_heartbeats = 1 if was_heard else self._unanswered_heartbeats + 1
            if self._unanswered_heartbeats > _MAX_UNANSWERED_HEARTBEATS:
                self.end(self._frozen)
            self._queue([heartbeat])
        else:  # an agent that sends a reply ahead may sleep while it plays
            self._pings.on_ping(position, was_heard=was_heard or self.playout.end > self._probed_at)
            self._ping_is_due.set()
        self._heard_before_the_probe_ns, self._probed_at = self._heard_ns, position

    def _press(self, keys: str, arrival: Samples) -> None:
        start = max(arrival, self.agent_keys[-1].span.end) if self.agent_keys else arrival
        self.agent_keys += dtmf.presses(keys[: dtmf.MAX_PRESSES - len(self.agent_keys)], self._rate, start)

    def _clear(self, arrival: Samples) -> None:
        self._queue(self._dialect.cleared(max(0, self.playout.end - arrival) * 1000 / self._rate))
        self._queue(mark.acknowledgement() for _, mark in self._marks if mark.outlives_a_clear)
        self._marks.clear()
        self.playout.clear(arrival)
        self._to_line = LiveResampler(self._rate, self._rate)  # it still held the last millisecond

    def _queue(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._unsent.put_nowait(message)

    async def _carry(self, release: Callable[[], Awaitable[object]]) -> None:
        reader, writer, pinger = map(asyncio.create_task, (self._read(), self._write(), self._ping()))
        try:
            await self._closing.wait()
            if self._to_leg:
                with self._to_leg, suppress(OSError):
                    if lost := await self._last_check():
                        self._to_leg.send(lost.detail.encode())
            self._queue(self._dialect.closing())
            self._unsent.put_nowait(None)
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_WAIT_S - 1):
                    await writer
                    await self._hear_the_goodbye(reader)
                    await self._socket.close()
        finally:
            for task in (reader, writer, pinger):
                task.cancel()
            await release()

    async def _hear_the_goodbye(self, reader: asyncio.Task[None]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GOODBYE_WAIT_S):
                while self._dialect.awaits_goodbye:
                    await asyncio.sleep(_LOOKS_EVERY_S)
                    if reader.done():  # the call has ended, so this reads one message
                        await self._read()

    async def _last_check(self) -> Ending | None:
        """A freeze during the last reply sounds like the reply's end, so one more ping is sent after the hang-up."""
        is_playing = self.playout.end > self._probed_at + self._rate
        if self.ending or is_playing or not self._pings.are_answered:
            return None
        asked_ns = time.monotonic_ns()
        self._ping_is_due.set()
        unheard_s = 0 if self._is_heard_since_the_probe else self._pings.unheard_s
        for _ in range(round((self._pings.patience_s - unheard_s) / _LOOKS_EVERY_S)):
            await asyncio.sleep(_LOOKS_EVERY_S)
            if self._heard_ns > asked_ns:
                return None
            if self.ending:
                break
        return self._frozen

    async def _ping(self) -> None:
        with suppress(aiohttp.ClientError, OSError):
            while not self._dialect.heartbeat():  # the first goes at once, since it may freeze within a second
                await self._socket.ping()
                await self._ping_is_due.wait()
                self._ping_is_due.clear()

    async def _write(self) -> None:
        with suppress(aiohttp.ClientError, OSError):  # the reader reports how it closed
            while (message := await self._unsent.get()) is not None:
                data = as_text(message)
                await (self._socket.send_str(data) if isinstance(data, str) else self._socket.send_bytes(data))

    async def _read(self) -> None:
        try:
            for count in itertools.count(1):
                message = await self._socket.receive()
                if message.type in (WSMsgType.BINARY, WSMsgType.TEXT):
                    self._take(message.data, time.monotonic_ns())
                elif message.type in (WSMsgType.PING, WSMsgType.PONG, WSMsgType.CLOSE):
                    await self._take_control(message)
                else:
                    self.end(_ending_of(message, self._dialect))
                if self.ending:
                    break
                if self._dialect.is_ready:
                    self._settled.set()
                if count % _MESSAGES_BETWEEN_TICKS == 0:
                    await asyncio.sleep(0)
        except CallFailed as lost:
            self.end(lost.ending)
        except Exception as error:  # with no reader, the agent would seem to have fallen silent
            self.end(Ending("simulator_error", f"Reading {self.connection} failed with {type(error).__name__}."))
        self._settled.set()

    async def _take_control(self, message: aiohttp.WSMessage) -> None:
        self._heard_ns = time.monotonic_ns()
        if message.type is WSMsgType.PONG:
            self._pings.on_pong()
        elif message.type is WSMsgType.PING:
            with suppress(aiohttp.ClientError, OSError):
                await self._socket.pong(message.data)
        else:
            self.end(_ending_of(message, self._dialect))

    def _take(self, message: bytes | str, arrival_ns: int) -> None:
        self._heard_ns = arrival_ns
        self._handle(events_in(self._dialect, message), arrival_ns)
        self._handle(self._client_tools.due(arrival_ns), arrival_ns)

    def _handle(self, events: Iterable[Event], at_ns: int) -> None:
        for event in events:
            if isinstance(event, Audio | Clear | Mark | Keys):
                self._arrived.append((at_ns, event))
                if isinstance(event, Clear):
                    self.note(Note("clear"), at_ns)
            elif isinstance(event, Answer):
                self._queue([event.message])
            elif isinstance(event, ClientToolCall):
                self._handle(self._client_tools.start(event, at_ns), at_ns)
            elif isinstance(event, ClientToolCancelled):
                self._handle(self._client_tools.cancel(event.id), at_ns)
            else:
                self.take(event, at_ns)
                if isinstance(event, ToolMissed) and self._dialect.stand_ins is not None:
                    self._client_tools.excuse = (
                        "A tool call was malformed, so the agent may have waited for its result."
                    )


def _ending_of(message: aiohttp.WSMessage, dialect: AudioDialect) -> Ending:
    if message.type is WSMsgType.CLOSE:
        said = f": {message.extra}" if message.extra else "."
        detail = f"The WebSocket closed with code {message.data}{said}"
        ending = Ending("agent_hung_up" if message.data in dialect.hang_up_codes else "connection_lost", detail)
        return dialect.closed(ending, message.data)
    if isinstance(message.data, aiohttp.WebSocketError):
        return Ending("connection_lost", f"The WebSocket broke: {message.data}.")
    dropped = Ending("connection_lost", "The WebSocket closed without a goodbye.")
    return dialect.closed(dropped, aiohttp.WSCloseCode.ABNORMAL_CLOSURE)
