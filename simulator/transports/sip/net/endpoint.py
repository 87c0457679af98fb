"""Gives a user agent its sockets and its clock."""

import asyncio
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simulator.transports.sip.net.nat import NatMappings
from simulator.transports.sip.net.tcp import TcpConnections
from simulator.transports.sip.net.udp import UdpSocket
from simulator.transports.sip.protocol.events import Ended, Incoming, SipEvent
from simulator.transports.sip.protocol.hops import Address, Hop
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.messages import Account
from simulator.transports.sip.protocol.usage import Snapshot, Usage
from simulator.transports.sip.protocol.user_agent import Screening, UserAgent

_LINGER_S = 1  # for a BYE that crosses ours, or the far end's reply to a last request


class SipEndpoint:
    def __init__(
        self,
        address: Address,
        make_tls: Callable[[], ssl.SSLContext] = ssl.create_default_context,
        account_for: Callable[[Hop], Account | None] = lambda source: None,
        on_incoming: Callable[[IncomingCall], None] = lambda call: None,
        screen: Screening = lambda *_: None,
    ) -> None:
        self.watchers: dict[str, Callable[[SipEvent], None]] = {}  # by Call-ID, until it has ended
        self.on_snapshot: Callable[[str, Snapshot | None], None] | None = None  # None for a usage that is over
        self.is_port_named, self.make_tls = address[1] != 0, make_tls
        self._datagrams = UdpSocket(address, self._on_message, self._on_lost)
        self.streams = TcpConnections(make_tls, self._on_message, self._on_lost)
        self.address = self._datagrams.address
        self.nat_mappings = NatMappings()
        self._user_agent = UserAgent(account_for, screen)
        self._on_incoming = on_incoming
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    @contextmanager
    def user_agent(self) -> Iterator[UserAgent]:
        """Brings its clock up to date, and afterwards carries out whatever it wants done."""
        try:
            self._user_agent.transactions.advance(self._loop.time())
            yield self._user_agent
        finally:
            self._flush()

    def release(self, owner: str) -> None:
        """Closes that owner's connections, after a short wait."""
        self._loop.call_later(_LINGER_S, self.streams.release, owner)

    def give_up_port(self) -> None:
        """Moves to any free port. Responses still arrive, since every Via has rport."""
        self._datagrams.close()
        self._datagrams = UdpSocket((self.address[0], 0), self._on_message, self._on_lost)

    def close(self) -> None:
        self._is_closed = True
        for call_id in self._user_agent.usages:
            self._report(call_id, None)
        self._datagrams.close()
        self.streams.close()
        if self._timer:
            self._timer.cancel()

    def _on_message(self, data: bytes, source: Hop) -> None:
        with self.user_agent() as user_agent:
            user_agent.on_message(data, source)

    def _on_lost(self, hop: Hop, why: str) -> None:
        with self.user_agent() as user_agent:
            user_agent.on_unreachable(hop, why)

    def _on_timer(self) -> None:
        with self.user_agent():
            pass

    def _report(self, call_id: str, usage: Usage | None) -> None:
        if self.on_snapshot:
            is_open = usage and not usage.has_ended and not self._is_closed
            # Two of our own endpoints may be the two ends of one call.
            self.on_snapshot(f"{self.address} {call_id}", usage.snapshot() if usage and is_open else None)

    def _flush(self) -> None:
        transactions, changed = self._user_agent.transactions, self._user_agent.changed
        while changed:  # before anything is sent, so that no snapshot is behind what the far end has seen
            self._report(*changed.popitem())
        while transactions.outbox and not self._is_closed:
            data, hop = transactions.outbox.pop(0)
            (self.streams if hop.is_stream else self._datagrams).send(data, hop)
        while self._user_agent.events:
            self._loop.call_soon(self._deliver, self._user_agent.events.pop(0))
        if self._timer:
            self._timer.cancel()
        if transactions.wake_at is not None and not self._is_closed:
            self._timer = self._loop.call_at(transactions.wake_at, self._on_timer)

    def _deliver(self, event: SipEvent) -> None:
        if isinstance(event, Incoming):
            call = self._user_agent.usages[event.call_id]
            if isinstance(call, IncomingCall) and call.is_ringing:
                self._on_incoming(call)
        elif watcher := self.watchers.get(event.call_id):
            watcher(event)
        if isinstance(event, Ended):
            self.watchers.pop(event.call_id, None)
            self.release(event.call_id)
