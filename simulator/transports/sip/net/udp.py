"""SIP over UDP."""

import asyncio
import errno
import os
import socket
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from simulator.transports.base import cause_of
from simulator.transports.sip.net.dns import family_of, locate
from simulator.transports.sip.net.ports import bound_socket
from simulator.transports.sip.protocol.hops import Address, Hop, is_numeric
from simulator.transports.sip.protocol.messages import MAX_MESSAGE_BYTES

# Linux: report ICMP errors on an unconnected socket, with the address that they are about.
_RECEIVE_ERRORS = {socket.AF_INET: (socket.IPPROTO_IP, 11), socket.AF_INET6: (socket.IPPROTO_IPV6, 25)}
# By origin and type, in ICMP and ICMPv6. A route that loops for a moment is no failure (RFC 3261, 18.4).
_TIME_EXCEEDED = {(2, 11), (3, 3)}
_NAME_KEPT_S = 60


class UdpSocket:
    def __init__(
        self, address: Address, on_message: Callable[[bytes, Hop], None], on_lost: Callable[[Hop, str], None]
    ) -> None:
        self._socket = bound_socket(address)
        if sys.platform == "linux":
            self._socket.setsockopt(*_RECEIVE_ERRORS[self._socket.family], 1)
        self.address: Address = self._socket.getsockname()[:2]
        self._on_message, self._on_lost = on_message, on_lost
        self._names: dict[Hop, asyncio.Task[list[Hop]]] = {}
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._socket, self._read)

    def send(self, data: bytes, hop: Hop) -> None:
        if is_numeric(hop.host):
            self._send(data, hop.address, hop)
            return
        name = Hop(*hop[:3])
        if name not in self._names:
            self._names[name] = asyncio.create_task(locate(name))
            self._loop.call_later(_NAME_KEPT_S, self._names.pop, name)
        self._names[name].add_done_callback(partial(self._send_to_name, data, hop))

    def close(self) -> None:
        self._loop.remove_reader(self._socket)
        self._socket.close()
        for lookup in self._names.values():
            lookup.cancel()

    def _send_to_name(self, data: bytes, hop: Hop, lookup: asyncio.Task[list[Hop]]) -> None:
        found = [] if lookup.cancelled() or lookup.exception() else lookup.result()
        if usable := [each for each in found if family_of(each.host) == self._socket.family]:
            self._send(data, usable[0].address, hop)
        else:
            self._on_lost(hop, "its name was not found")

    def _send(self, data: bytes, address: Address, hop: Hop) -> None:
        # An ICMP error about another call's datagram makes the next send fail once.
        for attempts_left in (1, 0):
            try:
                self._socket.sendto(data, address)
            except BlockingIOError:
                return
            except OSError as error:
                if not attempts_left:
                    self._loop.call_soon(self._on_lost, hop, cause_of(error))
            else:
                return

    def _read(self) -> None:
        for address, why in list(self._network_errors()):
            self._on_lost(Hop("udp", *address[:2]), why)
        with suppress(OSError):
            data, source = self._socket.recvfrom(MAX_MESSAGE_BYTES)
            self._on_message(data, Hop("udp", *source[:2]))

    def _network_errors(self) -> Iterator[tuple[Address, str]]:
        while sys.platform == "linux":
            try:
                _, ancillary, _, address = self._socket.recvmsg(1, 256, socket.MSG_ERRQUEUE)
            except OSError:
                return
            for _, _, extended_error in ancillary:
                number, origin, kind = struct.unpack_from("IBB", extended_error)
                # The repeat of a datagram that was too big will fit.
                if number != errno.EMSGSIZE and (origin, kind) not in _TIME_EXCEEDED:
                    yield address, os.strerror(number)
