"""RTP packets (RFC 3550, section 5.1)."""

import secrets
import struct
from typing import NamedTuple

HEADER = struct.Struct("!BBHII")
VERSION_2 = 0x80  # the whole first byte, if there is no padding, extension or contributing source
MARKER = 0x80

_RTCP_TYPES = range(64, 96)  # RFC 5761, section 4: RTCP that shares the port


class Packet(NamedTuple):
    payload_type: int
    sequence: int
    timestamp: int
    ssrc: int
    payload: bytes


def looks_like_rtp(data: bytes) -> bool:
    return len(data) >= HEADER.size and data[0] & 0xC0 == VERSION_2 and data[1] & 0x7F not in _RTCP_TYPES


def parse_packet(data: bytes) -> Packet | None:
    if not looks_like_rtp(data):
        return None
    flags, marker_and_type, sequence, timestamp, ssrc = HEADER.unpack_from(data)
    start, end = HEADER.size + 4 * (flags & 0x0F), len(data)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(data[start + 2 : start + 4])
    if flags & 0x20:
        end -= data[-1]
    return Packet(marker_and_type & 0x7F, sequence, timestamp, ssrc, data[start:end]) if start <= end else None


def wrapped_difference(later: int, earlier: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (later - earlier + half) % (2 * half) - half


class Packetiser:
    def __init__(self, payload_type: int, ssrc: int | None = None) -> None:
        self.payload_type = payload_type
        self.ssrc = secrets.randbits(32) if ssrc is None else ssrc
        self._first_sequence = secrets.randbits(15)
        self._number = 0
        self._first_timestamp = secrets.randbits(31)
        self.marker = MARKER  # for the next packet of audio

    @property
    def has_wrapped(self) -> bool:
        return self._first_sequence + self._number > 0xFFFF

    def pack(self, payload: bytes, position: int, number: int | None = None) -> bytes:
        """With its `number` in the stream, a packet shows that others before it were lost or held back."""
        marker, self.marker = self.marker, 0
        return self.pack_as(marker | self.payload_type, payload, position, number)

    def timestamp_of(self, position: int) -> int:
        return (self._first_timestamp + position) & 0xFFFF_FFFF

    def pack_as(self, marker_and_type: int, payload: bytes, position: int, number: int | None) -> bytes:
        self._number = self._number + 1 if number is None else number
        sequence = (self._first_sequence + self._number) & 0xFFFF
        return HEADER.pack(VERSION_2, marker_and_type, sequence, self.timestamp_of(position), self.ssrc) + payload
