"""One call to the reference agent on WebRTC."""

import asyncio
import re
from contextlib import suppress

from aiortc import RTCDataChannel

from simulator.agent.behaviour import Behaviour
from simulator.agent.dialects import read_rtvi
from simulator.agent.frame_clock import FrameClock
from simulator.agent.settings import MEDIA_TIMEOUT_S
from simulator.audio.codecs import opus
from simulator.spec.urls import is_loopback
from simulator.transports.rtp.packet import Packet
from simulator.transports.webrtc.peer import OpusPeer


class WebRtcCall:
    def __init__(self, host: str, behaviour: Behaviour) -> None:
        self.over = asyncio.Event()
        self._host = host
        self._behaviour = behaviour
        self._rate = rate = behaviour.clips.rate
        self._encoder, self._decoder = opus.OpusEncoder(rate), opus.OpusDecoder(rate)
        self._clock = FrameClock(rate, opus.CLOCK_RATE)
        self.peer = OpusPeer([], self._on_packet)
        self.peer.choose_addresses(lambda _: [host])
        self.peer.connection.on("datachannel", self._on_channel)
        self.peer.connection.on("connectionstatechange", self._on_state)

    async def answer_to(self, offer: str) -> str:
        """Raises ValueError."""
        if is_loopback(self._host):  # nothing then leaves loopback
            offer = re.sub(r"(?m)^a=candidate:(?!.* 127\.).*\n", "", offer)
        await self.peer.take_description(offer, "offer")
        return await self.peer.describe()

    async def converse(self) -> None:
        try:
            position = None
            while position != self._behaviour.position and not self.over.is_set():
                position = self._behaviour.position
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.over.wait(), MEDIA_TIMEOUT_S)
        finally:
            await self.peer.close()

    def _on_state(self) -> None:
        if self.peer.connection.connectionState in ("closed", "failed"):
            self.over.set()

    def _on_channel(self, channel: RTCDataChannel) -> None:
        def on_message(text: str) -> None:
            with suppress(ValueError, KeyError, TypeError):
                keys, replies = read_rtvi(text)
                for key in keys:
                    self._behaviour.hear_key(key)
                for reply in replies:
                    channel.send(reply)

        channel.on("message", on_message)

    def _on_packet(self, packet: Packet, arrival_ns: int) -> None:
        if packet.payload_type != self.peer.payload_type or not packet.payload:
            return
        with suppress(ValueError):
            for frame in self._clock.frames(self._decoder.decode(packet.payload), packet.timestamp):
                timestamp = self._behaviour.position * opus.CLOCK_RATE // self._rate
                said = self._behaviour.exchange(frame)
                if self._behaviour.sends_audio:
                    self.peer.send(self._encoder.encode(said), timestamp)
        if self._behaviour.wants_to_hang_up:
            self.over.set()
