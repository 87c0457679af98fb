"""A WebRTC call, inside the media process."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

import numpy as np
from yarl import URL

from simulator.audio.codecs import opus
from simulator.audio.samples import FRAME_MS, Samples, samples_in, samples_since
from simulator.spec.targets.web import IceServer
from simulator.spec.urls import is_loopback
from simulator.tape.tape import Ending, Note
from simulator.transports.base import CallFailed, Wire
from simulator.transports.dialect import Dialect, Message, as_text, events_in
from simulator.transports.rtp.packet import Packet
from simulator.transports.rtp.receiver import Decoder, RtpReceiver
from simulator.transports.webrtc.peer import OpusPeer
from simulator.transports.webrtc.signalling import Signalling

_CHECK_EVERY_S = 0.25
_DOUBTED_AFTER_S = 1
_LOST_AFTER_S = 2  # the line may come back, but a whole reply could have been lost by then
_MAX_UNDECODABLE = 10
_VANISHED = Ending("connection_lost", "The agent's end of the WebRTC connection stopped answering.")


class WebRtcWire(Wire):
    is_opus = True

    def __init__(
        self, signalling: Signalling, ice_servers: Sequence[IceServer], channel: tuple[str, Dialect] | None, rate: int
    ) -> None:
        self._signalling = signalling
        self._rate = rate
        self._encoder, self._decoder = opus.OpusEncoder(rate), opus.OpusDecoder(rate)
        self._decoders: dict[int, Decoder] = {}
        self._receiver = RtpReceiver(self._decoders, rate)
        super().__init__(self._receiver.playout)
        # Our own codec's delays are the instrument's, so they are taken off. The agent's look-ahead is its own.
        self.lag = samples_in(opus.LOOK_AHEAD_MS, rate) + self._decoder.delay
        self._arrived: deque[tuple[Packet, int]] = deque()
        self._last_heard_s = 0.0
        self._frame = samples_in(FRAME_MS, rate)
        self._sent_before_the_answer: Samples = 0
        self._changed, self._has_begun, self._closing = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._peer = OpusPeer(ice_servers, self._on_packet)
        self._peer.connection.on("connectionstatechange", self._on_state)
        if is_loopback(URL(self._signalling.endpoint.url).host):
            self._peer.choose_addresses(lambda addresses: ["127.0.0.1", *addresses])
        label, self._dialect = channel or (None, Dialect())
        self.transcript_advice = self._dialect.transcript_advice
        self._channel = self._peer.connection.createDataChannel(label) if label else None
        if self._channel:
            self._channel.on("open", lambda: self._tell(self._dialect.opening()))
            self._channel.on("message", self._on_message)
        self._task = asyncio.create_task(self._close_when_told())

    async def answered(self) -> Self:
        """Raises CallFailed."""
        try:
            answer = await self._signalling.answer_to(await self._peer.describe())
            if session := self._signalling.session:
                self.end_request = partial(session.tell, "DELETE")
            try:
                await self._peer.take_description(answer, "answer")
            except ValueError as error:
                detail = f"The answer is unusable: {error}. {self._signalling.advice_on(answer)}"
                raise CallFailed(Ending("rejected", detail.strip())) from None
            self._decoders[self._peer.payload_type] = self._decoder
            await self._await_connection()
            if self._signalling.starts_slowly:
                await self._await_the_agent()
        except BaseException:
            self._closing.set()
            raise
        self._last_heard_s = time.monotonic()
        self._watchdog = asyncio.create_task(self._watch())
        return self

    @property
    def sends_keys(self) -> bool:
        return self._dialect.sends_keys

    def pack(self, payload: bytes) -> bytes:
        return self._encoder.encode(np.frombuffer(payload, "<i2"))

    def send(self, payload: bytes, position: Samples) -> None:
        self._tell(self._dialect.pressed(self.released_keys(position)))
        position += self._sent_before_the_answer
        self._peer.send(payload, position * opus.CLOCK_RATE // self._rate, position // self._frame)

    def receive(self, origin_ns: int) -> None:
        while self._arrived:
            packet, arrival_ns = self._arrived.popleft()
            self._receiver.on_packet(packet, samples_since(origin_ns, arrival_ns, self._rate) - self.lag)
            if self._receiver.undecodable_in_a_row > _MAX_UNDECODABLE:
                self.end(Ending("connection_lost", "The agent's packets are not valid Opus."))

    def close(self) -> None:
        if self._unheard_s > _DOUBTED_AFTER_S:
            self.end(_VANISHED)
        self._watchdog.cancel()
        self._closing.set()

    async def _await_connection(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._signalling.endpoint.timeout_s):
                while self._peer.connection.connectionState in ("new", "connecting"):
                    await self._changed.wait()
                    self._changed.clear()
        if self._peer.connection.connectionState == "connected":
            self.note(Note("connection", f"ICE connected {self._peer.path}."))
        elif self._peer.has_a_path:
            raise CallFailed(Ending("unreachable", "ICE connected, and then the DTLS handshake failed."))
        else:
            offered = ", ".join(self._peer.far_addresses[:6]) or "no address"
            advice = 'If UDP is blocked or the agent is behind a NAT, name a STUN or TURN server in "ice_servers".'
            detail = f"ICE found no path to the agent, which offered {offered}. {advice}"
            raise CallFailed(Ending("unreachable", detail))

    async def _await_the_agent(self) -> None:
        """Speech sent before the agent listens is lost. Meanwhile silence is sent, as a browser would send it."""
        timeout_s, loop = self._signalling.endpoint.timeout_s, asyncio.get_running_loop()
        start_s = loop.time()
        while not self._has_begun.is_set():
            sent_s = self._sent_before_the_answer / self._rate
            if sent_s > timeout_s:
                detail = f"WebRTC connected, and no agent came on it within {timeout_s:g} s."
                raise CallFailed(Ending("no_answer", f"{detail} {self._signalling.if_no_agent_comes}".strip()))
            self.send(self.pack(bytes(2 * self._frame)), 0)
            self._sent_before_the_answer += self._frame
            await asyncio.sleep(start_s + sent_s + FRAME_MS / 1000 - loop.time())
        if self.ending:
            raise CallFailed(Ending("rejected", f"The agent left before the call began. {self.ending.detail}".strip()))

    def _on_state(self) -> None:
        self._changed.set()
        state = self._peer.connection.connectionState
        if state in ("closed", "failed") and not self._closing.is_set():
            self._has_begun.set()
            self.end(Ending("agent_hung_up") if self._peer.was_closed_by_the_far_end else _VANISHED)

    def _on_packet(self, packet: Packet, arrival_ns: int) -> None:
        self._arrived.append((packet, arrival_ns))
        self._last_heard_s = arrival_ns / 1e9
        self._has_begun.set()

    def _on_message(self, message: bytes | str) -> None:
        for event in events_in(self._dialect, message):
            self._has_begun.set()
            self.take(event)

    def _tell(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if self._channel and self._channel.readyState == "open":
                self._channel.send(as_text(message))

    @property
    def _unheard_s(self) -> float:
        return time.monotonic() - self._last_heard_s

    async def _watch(self) -> None:
        """A silent agent may send no RTP, so only an ICE check tells it from one that has gone."""
        while self._unheard_s < _LOST_AFTER_S:
            await asyncio.sleep(_CHECK_EVERY_S)
            if self._unheard_s > _CHECK_EVERY_S and await self._peer.answers_a_check():
                self._last_heard_s = time.monotonic()
        self.end(_VANISHED)

    async def _close_when_told(self) -> None:
        await self._closing.wait()
        requests = [self.end_request()] if self.end_request else []
        await asyncio.gather(self._peer.close(), *requests, return_exceptions=True)
