"""A SIP call's RTP and RTCP, inside the media process."""

import errno
import ipaddress
import random
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from simulator.audio.codecs import g711
from simulator.audio.dsp import dtmf
from simulator.audio.samples import FRAME_MS, FRAME_NS, Pcm, Samples, Span, samples_in, samples_since
from simulator.caller.playout import Playout
from simulator.tape.tape import Ending, LineReport, Note
from simulator.transports.base import EarlyMedia, SocketWireSettings, Wire, cause_of
from simulator.transports.rtp.coders import FrameEncoder
from simulator.transports.rtp.inbound import InboundRtp
from simulator.transports.rtp.keys import event_at
from simulator.transports.rtp.packet import HEADER, MARKER, Packetiser
from simulator.transports.rtp.rtcp import RtcpReports, SenderInfo
from simulator.transports.rtp.srtp import SrtpCipher
from simulator.transports.sip.net.ports import read_stamped
from simulator.transports.sip.protocol.hops import Address, host_and_port, is_behind_nat_from
from simulator.transports.sip.protocol.negotiation import AgreedMedia

_PACKETS_A_TICK = range(200)  # a flood on one call must not hold up the others
_MAX_REPORTS_A_TIME = 10
_REPORT_EVERY_S = 5  # on average, and the first in half that (RFC 3550, section 6.2)
_MOST_LOST, _LEAST_LOST = 0.1, 25  # of our packets, as a share and a number, before a fault is in doubt


@dataclass(frozen=True)
class RtpSettings(SocketWireSettings):
    agreement: AgreedMedia
    rate: int
    signalling_host: str
    advice: str = ""  # for a call in which no audio comes
    is_behind_nat: bool = False
    first_packets: tuple[bytes, ...] = ()
    early_media: EarlyMedia | None = None

    def attach(self, sockets: Sequence[socket.socket]) -> Wire:
        return RtpWire(sockets, self)


class RtpWire(Wire):
    is_sip = True

    def __init__(self, sockets: Sequence[socket.socket], settings: RtpSettings) -> None:
        self._rtp_socket, self._rtcp_socket = sockets
        for each in sockets:
            each.setblocking(False)
        self._settings, self._agreed, self._rate = settings, settings.agreement, settings.rate
        self._frame = samples_in(FRAME_MS, self._rate)
        self._inbound = InboundRtp(self._rate)
        super().__init__(self._inbound.receiver.playout)
        self.agent_keys, self.early_media = self._inbound.keys, settings.early_media
        audio = self._agreed.audio
        self._batched = g711.CODECS.get(audio.name) if self._rate == g711.RATE else None
        self.encoder = self._batched or self.encoder
        self._frame_encoder = FrameEncoder(audio.name, self._rate)
        self._packetiser = Packetiser(audio.payload_type)
        self._cipher = SrtpCipher(self._agreed.our_key, sends=True)
        self._reports = RtcpReports(secrets.token_hex(8).encode())
        self._report_at = round(random.uniform(0.25, 0.75) * _REPORT_EVERY_S * self._rate)
        self._position = self._frames_held = self._packets = self._octets = 0
        self._first_position: Samples | None = None  # after any early media
        self._packets_before = 0  # under an earlier SSRC
        self._reports_from: Address | None = None
        self._adopt(self._agreed)
        for packet in settings.first_packets:  # so that SRTP sees their numbers wrap
            self._inbound.cipher.rtp(packet)
        self.lag = self._frame_encoder.delay + self._inbound.decoder_of(audio).delay

    @property
    def playout(self) -> Playout:
        return self._inbound.receiver.playout

    @property
    def sends_keys(self) -> bool:
        return self._agreed.keys is not None

    @property
    def report(self) -> LineReport:
        advice, lost = self._settings.advice, self._reports.lost
        if self._is_hidden:
            advice = f"The far end asked for ours at {host_and_port(self._agreed.address)}, which is behind its NAT."
        is_shut_out = (self._settings.is_behind_nat or self._is_hidden) and not self.playout.received_audio
        doubt = self._inbound.doubt or (f"No audio arrived at all. {advice}" if is_shut_out else "")
        excuse = ""
        if (lost or 0) - self._frames_unsent > max(_MOST_LOST * self._packets, _LEAST_LOST):
            excuse = f"But the far end reports that {lost} of our {self._packets} packets never reached it."
            excuse += " Check the network between ringtest and the agent."
        elif stray := cast(Address | None, self._inbound.sources.passed_over):
            excuse = f"But audio came from {host_and_port(stray)} meanwhile, and was taken for a stray."
            excuse += " Check what sends from there."
        return LineReport(doubt, excuse, advice, lost, self._reports.round_trip_ms)

    @property
    def _frames_unsent(self) -> int:
        """The frames that the scenario's own packet loss dropped."""
        return max(0, (self._position - (self._first_position or 0)) // self._frame - self._frames_held - self._packets)

    def change(self, update: object, position: Samples) -> None:
        if isinstance(update, AgreedMedia):
            self._adopt(update)
        elif isinstance(update, str) and len(self.agent_keys) < dtmf.MAX_PRESSES:  # a key in a SIP INFO
            self.agent_keys.append(dtmf.Press(update, Span(position, position + samples_in(dtmf.KEY_MS, self._rate))))

    def pack(self, payload: bytes) -> bytes:
        if self._is_batched:
            return payload
        pcm = self._batched.decode(payload) if self._batched else np.frombuffer(payload, "<i2")
        return self._frame_encoder.encode(pcm)

    def send(self, payload: bytes, position: Samples) -> None:
        self._position = position
        if self._first_position is None:
            self._first_position, self._report_at = position, self._report_at + position
        if self.is_held:
            self._frames_held += 1  # or the far end would count them as lost
            self._packetiser.marker = MARKER
        else:
            self._send_rtp(self._packet(payload, position))
        if position >= self._report_at:
            self._report_at = position + round(random.uniform(0.5, 1.5) * _REPORT_EVERY_S * self._rate)
            self._exchange_reports(is_last=False)

    def receive(self, origin_ns: int) -> None:
        for _ in _PACKETS_A_TICK:
            if (datagram := read_stamped(self._rtp_socket)) is None:
                return
            data, source, age_ns = datagram
            if (arrival_ns := time.monotonic_ns() - age_ns) >= origin_ns:
                # Our own codec's delays are the instrument's, so they are taken off.
                arrival = samples_since(origin_ns, arrival_ns, self._rate) - self._frame_encoder.delay
                self._inbound.on_datagram(data, source, arrival)
                # Asking again costs as much as a packet does. One that is there can wait a tick.
                if age_ns and age_ns < FRAME_NS and self._inbound.end >= arrival:
                    return

    def heard(self, position: Samples, length: Samples) -> Pcm:
        return self._inbound.heard(position, length)

    def close(self) -> None:
        self._exchange_reports(is_last=True)
        self._rtp_socket.close()
        self._rtcp_socket.close()

    def _adopt(self, agreed: AgreedMedia) -> None:
        before, self._agreed = self._agreed, agreed
        if agreed.audio.name != before.audio.name:
            self._frame_encoder = FrameEncoder(agreed.audio.name, self._rate)
        # SRTP counts the wraps of our numbers. After a move some peers keep that count and some start it again
        # (RFC 4568, 7.1.4), but under a new SSRC all start it again. A new clock needs one too (RFC 7160).
        is_count_in_doubt = agreed.our_key and agreed.address != before.address and self._packetiser.has_wrapped
        if is_count_in_doubt or agreed.audio.clock_rate != before.audio.clock_rate:
            self._packetiser = Packetiser(agreed.audio.payload_type)
            self._packets_before, self._octets = self._packets, 0
        if agreed.our_key != self._cipher.key:
            self._cipher = SrtpCipher(agreed.our_key, sends=True)
        if agreed is before or str(agreed) != str(before):
            self.note(Note("connection", str(agreed)))
        self._packetiser.payload_type = agreed.audio.payload_type
        self._inbound.expect(agreed.address, agreed.heard, agreed.their_key)
        self._is_hidden = is_behind_nat_from(agreed.address[0], self._settings.signalling_host)
        self._is_batched = self._batched is not None and self._batched.name == agreed.audio.name
        self.is_held = agreed.is_held
        self.is_opus |= agreed.audio.name == "opus"

    def _packet(self, payload: bytes, position: Samples) -> bytes:
        keys, number = self._agreed.keys, position // self._frame - self._frames_held
        if keys and self.presses:
            event = event_at(self.presses, position, self._frame, keys.clock_rate / self._rate)
            if event:
                marker_and_type = MARKER * event.is_first | keys.payload_type
                return self._packetiser.pack_as(marker_and_type, event.payload, self._ticks(event.start), number)
        return self._packetiser.pack(payload, self._ticks(position), number)

    def _ticks(self, position: Samples) -> int:
        return position * self._agreed.audio.clock_rate // self._rate

    @property
    def _destination(self) -> Address:
        """A far end behind a NAT names an address that leads nowhere. Its audio comes from the one that works."""
        heard_from = self._is_hidden and self._inbound.sources.source
        return cast(Address, heard_from) if heard_from else self._agreed.address

    def _send_rtp(self, packet: bytes) -> None:
        self._packets, self._octets = self._packets + 1, self._octets + len(packet) - HEADER.size
        try:
            if protected := self._cipher.rtp(packet):
                self._rtp_socket.sendto(protected, self._destination)
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.ENOBUFS):  # a full queue loses one packet, as any network may
                detail = f"Cannot send audio to {host_and_port(self._destination)}: {cause_of(error)}."
                self.end(Ending("connection_lost", detail))

    def _exchange_reports(self, *, is_last: bool) -> None:
        ssrc = self._packetiser.ssrc
        for _ in range(_MAX_REPORTS_A_TIME):
            if (datagram := read_stamped(self._rtcp_socket)) is None:
                break
            if plain := self._inbound.cipher.rtcp(datagram[0]):
                self._reports.read(plain, time.time_ns() - datagram[2], ssrc)
                self._reports_from = datagram[1] if datagram[1][0] == self._destination[0] else self._reports_from
        timestamp = self._packetiser.timestamp_of(self._ticks(self._position))
        sending = SenderInfo(ssrc, timestamp, self._packets - self._packets_before, self._octets)
        host, port = (self._is_hidden and self._reports_from) or (self._destination[0], self._agreed.rtcp_port)
        report = self._reports.write(time.time_ns(), sending, self._inbound.receiver.reception, is_last=is_last)
        with suppress(OSError):
            if not ipaddress.ip_address(host).is_unspecified and (protected := self._cipher.rtcp(report)):
                self._rtcp_socket.sendto(protected, (host, port))
