"""The reference agent on SIP."""

import asyncio
import itertools
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import structlog

from simulator.agent.behaviour import Behaviour
from simulator.agent.clips import AgentClips
from simulator.agent.frame_clock import FrameClock
from simulator.agent.outbound import behaviour_for
from simulator.agent.settings import MEDIA_TIMEOUT_S, AgentSettings, Fault
from simulator.audio.codecs.g711 import CODECS, RATE
from simulator.audio.dsp.dtmf import EVENT_CODES
from simulator.audio.samples import FRAME_MS, Pcm, samples_in
from simulator.transports.base import CALL_HEADER
from simulator.transports.rtp import keys
from simulator.transports.rtp.packet import Packet, Packetiser, parse_packet
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.ports import MAX_DATAGRAM_BYTES, open_media_sockets
from simulator.transports.sip.protocol.events import Answered, Ended, Renegotiated, SipEvent
from simulator.transports.sip.protocol.hops import Address, Hop, host_and_port
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.messages import Account
from simulator.transports.sip.protocol.negotiation import AgreedMedia, Negotiation

log = structlog.get_logger(__name__)


class SipServer:
    """Answers calls over UDP, in G.711."""

    def __init__(self, address: Address, settings: AgentSettings, clips: AgentClips) -> None:
        self._settings = settings
        self._clips = clips
        self._numbers = itertools.count(1)
        self._endpoint = SipEndpoint(address, account_for=self._account_for, on_incoming=self._on_incoming)
        self._calls: dict[IncomingCall, _RtpCall] = {}
        self.url = f"sip:agent@{host_and_port(self._endpoint.address)}"

    def close(self) -> None:
        for call, audio in self._calls.items():
            self._hang_up(call)
            audio.close()
        self._calls.clear()
        self._endpoint.close()

    def _account_for(self, source: Hop) -> Account:
        return Account(Hop("udp", *self._endpoint.address), f"<{self.url}>")

    def _on_incoming(self, call: IncomingCall) -> None:
        log.info("incoming call", call_id=call.id, ringtest_call=call.invite.headers.get(CALL_HEADER))
        self._endpoint.watchers[call.id] = partial(self._on_event, call)
        settings = self._settings.for_call(next(self._numbers))
        with self._endpoint.user_agent():
            if Fault.BUSY in settings.faults:
                call.refuse(486)
            elif Fault.NEVER_ANSWERS not in settings.faults:
                self._answer(call, settings)

    def _answer(self, call: IncomingCall, settings: AgentSettings) -> None:
        media_socket, rtcp_socket = open_media_sockets(self._endpoint.address[0])
        rtcp_socket.close()
        media = Negotiation(media_socket.getsockname()[:2], list(CODECS), "off")
        call.answer(media)
        behaviour = behaviour_for(settings, self._clips)
        self._calls[call] = audio = _RtpCall(media_socket, behaviour, partial(self._hang_up, call))
        if media.agreed:
            audio.adopt(media.agreed)

    def _on_event(self, call: IncomingCall, event: SipEvent) -> None:
        # An INVITE with no offer is agreed only in its ACK.
        if isinstance(event, Answered | Renegotiated) and call in self._calls:
            self._calls[call].adopt(event.agreement)
        elif isinstance(event, Ended):
            log.info("call ended", call_id=call.id, cause=event.cause, why=event.why)
            if audio := self._calls.pop(call, None):
                audio.close()

    def _hang_up(self, call: IncomingCall) -> None:
        with self._endpoint.user_agent():
            call.hang_up()


class _RtpCall:
    def __init__(self, media_socket: socket.socket, behaviour: Behaviour, hang_up: Callable[[], None]) -> None:
        self._socket = media_socket
        self._packetiser = Packetiser(0)
        self._behaviour = behaviour
        self._hang_up = hang_up
        self._clock = FrameClock(RATE, RATE)
        self._last_key: int | None = None
        self._loop = asyncio.get_running_loop()
        self._watchdog = self._loop.call_later(MEDIA_TIMEOUT_S, self._check_for_media, 0)

    def adopt(self, agreed: AgreedMedia) -> None:
        self._address, self._codec = agreed.address, CODECS[agreed.audio.name]
        self._payload_type = self._packetiser.payload_type = agreed.audio.payload_type
        self._key_type = agreed.keys.payload_type if agreed.keys else None
        self._loop.add_reader(self._socket, self._read)

    def close(self) -> None:
        self._watchdog.cancel()
        self._loop.remove_reader(self._socket)
        self._socket.close()

    def _check_for_media(self, position_before: int) -> None:
        if self._behaviour.position == position_before:
            self._hang_up()
        self._watchdog = self._loop.call_later(MEDIA_TIMEOUT_S, self._check_for_media, self._behaviour.position)

    def _read(self) -> None:
        with suppress(OSError):
            packet = parse_packet(self._socket.recv(MAX_DATAGRAM_BYTES))
            if packet and packet.payload_type == self._payload_type:
                self._exchange(self._codec.decode(packet.payload), packet.timestamp)
            elif packet and packet.payload_type == self._key_type and len(packet.payload) == keys.EVENT.size:
                self._on_key(packet)
        if self._behaviour.wants_to_hang_up:
            self._hang_up()

    def _on_key(self, packet: Packet) -> None:
        """ringtest sends each key packet in place of a frame, so each is heard as a frame of silence."""
        code, flags, duration = keys.EVENT.unpack(packet.payload)
        silence = np.zeros(samples_in(FRAME_MS, RATE), np.int16)
        if not flags & keys.END:
            self._exchange(silence, packet.timestamp + duration - len(silence))
            return
        if packet.timestamp != self._last_key and code < len(EVENT_CODES):
            self._last_key = packet.timestamp
            self._behaviour.hear_key(EVENT_CODES[code])
        self._exchange(silence, self._clock.next_timestamp or 0)

    def _exchange(self, heard: Pcm, timestamp: int) -> None:
        for frame in self._clock.frames(heard, timestamp):
            position = self._behaviour.position
            said = self._codec.encode(self._behaviour.exchange(frame)).tobytes()
            if self._behaviour.sends_audio:
                self._socket.sendto(self._packetiser.pack(said, position), self._address)
