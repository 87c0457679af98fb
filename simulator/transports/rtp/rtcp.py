"""RTCP reports (RFC 3550, section 6). aiortc's own would bring all of WebRTC into a SIP media process."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from simulator.transports.rtp.packet import wrapped_difference
from simulator.transports.rtp.receiver import ReceptionStats

_HEADER = struct.Struct("!BBHI")  # version and count; type; length in words; SSRC
_SENDER = struct.Struct("!QIII")  # NTP time; timestamp; packets; octets
_BLOCK = struct.Struct("!IB3sIIII")  # SSRC; fraction lost; lost; highest number; jitter; last SR; delay since it
_SENDER_REPORT, _RECEIVER_REPORT, _DESCRIPTION, _GOODBYE = 200, 201, 202, 203
_NTP_EPOCH_S = 2_208_988_800
_LONGEST_ROUND_TRIP_MS = 10_000


class SenderInfo(NamedTuple):
    ssrc: int
    timestamp: int
    packets: int
    octets: int


@dataclass
class RtcpReports:
    """Builds our reports, and reads what the far end's say of our audio. Times are in nanoseconds since 1970."""

    name: bytes
    round_trip_ms: float | None = None  # the lowest seen
    _their_last: tuple[int, int] | None = None  # its last sender report's time, and when that came
    _last_reception: ReceptionStats | None = None
    _lost: dict[int, int] = field(default_factory=dict)  # by our SSRC, since each is counted afresh

    @property
    def lost(self) -> int | None:
        return sum(self._lost.values()) if self._lost else None

    def write(
        self, now_ns: int, sending: SenderInfo, reception: ReceptionStats | None, *, is_last: bool = False
    ) -> bytes:
        counts = (sending.timestamp, sending.packets, sending.octets)
        body = _SENDER.pack(_ntp(now_ns), *(count & 0xFFFF_FFFF for count in counts))
        body += self._block(now_ns, reception) if reception else b""
        name = bytes([1, len(self.name)]) + self.name
        return (
            _packet(_SENDER_REPORT, int(reception is not None), sending.ssrc, body)
            + _packet(_DESCRIPTION, 1, sending.ssrc, name + bytes(4 - len(name) % 4))
            + (_packet(_GOODBYE, 1, sending.ssrc, b"") if is_last else b"")
        )

    def read(self, data: bytes, arrival_ns: int, our_ssrc: int) -> None:
        for kind, count, body in _packets_in(data):
            if kind == _SENDER_REPORT and len(body) >= _SENDER.size:
                self._their_last, body = (_middle(_SENDER.unpack_from(body)[0]), arrival_ns), body[_SENDER.size :]
            elif kind != _RECEIVER_REPORT:
                continue
            for index in range(min(count, len(body) // _BLOCK.size)):
                ssrc, _, lost, _, _, last_report, delay = _BLOCK.unpack_from(body, index * _BLOCK.size)
                if ssrc != our_ssrc:
                    continue
                self._lost[ssrc] = max(0, int.from_bytes(lost, signed=True))
                trip_ms = wrapped_difference(_middle(_ntp(arrival_ns)), last_report + delay, 32) * 1000 / 65_536
                if last_report and -2 < trip_ms < _LONGEST_ROUND_TRIP_MS:  # a peer may round its delay to 1 ms
                    best_ms = trip_ms if self.round_trip_ms is None else min(trip_ms, self.round_trip_ms)
                    self.round_trip_ms = round(max(0.0, best_ms), 1)

    def _block(self, now_ns: int, now: ReceptionStats) -> bytes:
        before, self._last_reception = self._last_reception, now
        lost = now.lost - (before.lost if before else 0)
        expected = lost + now.received - (before.received if before else 0)
        fraction = min(255, 256 * lost // expected) if lost > 0 else 0
        report, came_ns = self._their_last or (0, now_ns)
        numbers = (now.highest_sequence, now.jitter, report, max(0, now_ns - came_ns) * 65_536 // 10**9)
        total = min(max(0, now.lost), 0x7F_FFFF).to_bytes(3)
        return _BLOCK.pack(now.ssrc, fraction, total, *(number & 0xFFFF_FFFF for number in numbers))


def _packet(kind: int, count: int, ssrc: int, body: bytes) -> bytes:
    return _HEADER.pack(0x80 | count, kind, 1 + len(body) // 4, ssrc) + body


def _packets_in(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    while len(data) >= _HEADER.size and data[0] & 0xC0 == 0x80:
        flags, kind, words, _ = _HEADER.unpack_from(data)
        yield kind, flags & 0x1F, data[_HEADER.size : 4 + 4 * words]
        data = data[4 + 4 * words :]


def _ntp(moment_ns: int) -> int:
    return ((moment_ns + _NTP_EPOCH_S * 10**9 << 32) // 10**9) & (2**64 - 1)


def _middle(ntp: int) -> int:
    return ntp >> 16 & 0xFFFF_FFFF
