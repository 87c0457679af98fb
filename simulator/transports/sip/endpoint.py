"""Gives a user agent its UDP socket and its clock."""

import asyncio
import ipaddress
import os
import socket
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from simulator.transports.sip.sdp import Address
from simulator.transports.sip.user_agent import Event, UserAgent

_IP_RECVERR = 11  # Linux: report ICMP errors on an unconnected socket, with the address that they are about
_MAX_DATAGRAM_BYTES = 65_535


async def resolve(address: Address) -> Address:
    found = await asyncio.get_running_loop().getaddrinfo(*address, family=socket.AF_INET, type=socket.SOCK_DGRAM)
    return str(found[0][4][0]), address[1]


def local_host_towards(address: Address) -> str:
    """The address of the interface that leads there. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(address)
        return str(probe.getsockname()[0])


class SipEndpoint:
    def __init__(self, address: Address, on_event: Callable[[Event], None]) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(address)
        except OSError:
            self._socket.close()
            raise
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        if sys.platform == "linux":
            self._socket.setsockopt(socket.IPPROTO_IP, _IP_RECVERR, 1)
        self.address: Address = self._socket.getsockname()
        self._user_agent = UserAgent(self.address)
        self._on_event = on_event
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._lookups: set[asyncio.Task[None]] = set()
        self._loop.add_reader(self._socket, self._read)

    @contextmanager
    def user_agent(self) -> Iterator[UserAgent]:
        """Brings its clock up to date, and afterwards carries out whatever it wants done."""
        self._user_agent.transactions.advance(self._loop.time())
        try:
            yield self._user_agent
        finally:
            self._flush()

    def close(self) -> None:
        self._loop.remove_reader(self._socket)
        self._socket.close()
        for pending in (self._timer, *self._lookups):
            if pending:
                pending.cancel()

    def _read(self) -> None:
        with self.user_agent() as user_agent:
            for address, why in self._network_errors():
                user_agent.on_unreachable(address, why)
            with suppress(OSError):
                user_agent.on_datagram(*self._socket.recvfrom(_MAX_DATAGRAM_BYTES))

    def _network_errors(self) -> Iterator[tuple[Address, str]]:
        while sys.platform == "linux":
            try:
                _, ancillary, _, address = self._socket.recvmsg(1, 256, socket.MSG_ERRQUEUE)
            except OSError:
                return
            for _, _, extended_error in ancillary:
                yield address, os.strerror(struct.unpack_from("I", extended_error)[0])

    def _flush(self) -> None:
        transactions = self._user_agent.transactions
        while transactions.outbox:
            data, address = transactions.outbox.pop(0)
            try:
                ipaddress.ip_address(address[0])
            except ValueError:
                lookup = asyncio.create_task(self._resolve_and_send(data, address))
                self._lookups.add(lookup)
                lookup.add_done_callback(self._lookups.discard)
            else:
                self._send(data, address)
        while self._user_agent.events:
            self._loop.call_soon(self._on_event, self._user_agent.events.pop(0))
        if self._timer:
            self._timer.cancel()
        if transactions.wake_at is not None and self._socket.fileno() >= 0:
            self._timer = self._loop.call_at(transactions.wake_at, self._on_timer)

    def _send(self, data: bytes, address: Address) -> None:
        # An ICMP error about another call's datagram makes the next send fail once.
        for attempts_left in (1, 0):
            try:
                self._socket.sendto(data, address)
            except BlockingIOError:
                return
            except (OSError, OverflowError) as error:
                if not attempts_left:
                    self._user_agent.on_unreachable(address, getattr(error, "strerror", None) or str(error))
            else:
                return

    async def _resolve_and_send(self, data: bytes, address: Address) -> None:
        with suppress(OSError, UnicodeError, OverflowError):  # the transaction then times out
            self._send(data, await resolve(address))

    def _on_timer(self) -> None:
        with self.user_agent():
            pass
