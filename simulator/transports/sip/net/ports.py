"""The UDP sockets of a SIP call."""

import errno
import random
import socket
import struct
import sys
import time
from contextlib import suppress

from simulator.transports.sip.net.dns import family_of
from simulator.transports.sip.protocol.hops import Address

MAX_DATAGRAM_BYTES = 4096

# Timestamps taken on the tick are up to a frame late. The kernel's are exact, but on the wall clock.
_STAMP_OPTION, _STAMP_MESSAGE, _STAMP_FORMAT = (
    (29, 29, struct.Struct("ll")) if sys.platform == "linux" else (0x400, 2, struct.Struct("li"))
)  # SO_TIMESTAMP, SCM_TIMESTAMP and struct timeval, which Python does not name
_MAX_STAMP_AGE_NS = 10_000_000_000  # RTCP waits for up to 7.5 s

# Each range is gone through in turn, since the last call's far end may still be sending to its port.
_next_pair: dict[tuple[int, int], int] = {}


def bound_socket(address: Address) -> socket.socket:
    """Left unconnected: a connected socket raises after an ICMP error."""
    bound = socket.socket(family_of(address[0]), socket.SOCK_DGRAM)
    try:
        if bound.family == socket.AF_INET6:
            bound.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        bound.bind(address)
        bound.setblocking(False)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
    except OSError:
        bound.close()
        raise
    return bound


def open_media_sockets(host: str, ports: tuple[int, int] | None = None) -> list[socket.socket]:
    """RTP on an even port, and RTCP on the next (RFC 3550, section 11). Raises OSError."""
    evens = range(ports[0] + ports[0] % 2, ports[1], 2) if ports else range(0)
    for _ in range(len(evens) or 200):
        port = 0
        if ports:
            _next_pair[ports] = _next_pair.get(ports, random.randrange(len(evens))) + 1
            port = evens[_next_pair[ports] % len(evens)]
        pair: list[socket.socket] = []
        try:
            pair.append(bound_socket((host, port)))
            pair.append(bound_socket((host, pair[0].getsockname()[1] ^ 1)))
        except OSError as error:
            for each in pair:
                each.close()
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            for each in pair:
                with suppress(OSError):
                    each.setsockopt(socket.SOL_SOCKET, _STAMP_OPTION, 1)
            return sorted(pair, key=lambda each: each.getsockname()[1])
    raise OSError(0, 'every pair of "rtp_ports" is in use, and each call takes two')


def read_stamped(source: socket.socket) -> tuple[bytes, Address, int] | None:
    """A datagram, its sender, and how many nanoseconds ago it came. None if there is none."""
    try:
        data, ancillary, _, sender = source.recvmsg(MAX_DATAGRAM_BYTES, 64)
    except OSError:
        return None
    age_ns = 0
    for _, kind, stamp in ancillary:
        if kind == _STAMP_MESSAGE:
            seconds, microseconds = _STAMP_FORMAT.unpack_from(stamp)
            age_ns = time.time_ns() - (seconds * 1_000_000 + microseconds) * 1000
    return data, sender[:2], age_ns if 0 <= age_ns < _MAX_STAMP_AGE_NS else 0  # else the wall clock was stepped
