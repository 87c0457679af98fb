"""SIP over TCP and TLS."""

import asyncio
import ssl
from collections.abc import Callable
from functools import cached_property

from simulator.transports.base import cause_of, first_of
from simulator.transports.sip.net.dns import locate
from simulator.transports.sip.protocol.hops import Address, Hop, Transport
from simulator.transports.sip.protocol.messages import KEEP_ALIVE, Framer

CONNECT_WAIT_S = 4.0  # where there is another way to try

_IDLE_S = 60  # a call or a registration sends something every 15 s
_MAX_UNSENT_BYTES = 2**20
_MAX_ACCEPTED = 512


class _Connection(asyncio.Protocol):
    def __init__(self, streams: "TcpConnections", hop: Hop) -> None:
        self.hop = hop
        self.link: asyncio.Transport | None = None
        self.opening: asyncio.Task[None] | None = None
        self._streams = streams
        self._framer = Framer()
        self._unsent: list[bytes] = []
        self._idle: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.link = transport
        if self.opening is None:
            self.hop = Hop(self.hop.transport, *(transport.get_extra_info("peername") or ("", 0))[:2])
            self._streams.admit(self)
        self._stay_open()
        while self._unsent:
            self.send(self._unsent.pop(0))

    def data_received(self, data: bytes) -> None:
        try:
            whole = self._framer.feed(data)
        except ValueError as error:
            self.drop(str(error))
            return
        for message in whole:
            self._stay_open()
            self._streams.on_message(message, self.hop)

    def connection_lost(self, error: Exception | None) -> None:
        self.drop(cause_of(error) if isinstance(error, OSError) else "it closed the connection")

    def send(self, data: bytes) -> None:
        if self.link is None:
            self._unsent.append(data)
        elif self.link.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self.drop("it stopped reading")
        elif not self.link.is_closing():
            self._stay_open()
            self.link.write(data)

    def drop(self, why: str) -> None:
        for pending in (self._idle, self.opening):
            if pending and pending is not asyncio.current_task():
                pending.cancel()
        if self.link:
            self.link.abort()
        self._streams.forget(self, why)

    def _stay_open(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self.drop, "it was idle")


class TcpConnections:
    def __init__(
        self,
        make_tls: Callable[[], ssl.SSLContext],
        on_message: Callable[[bytes, Hop], None],
        on_lost: Callable[[Hop, str], None],
    ) -> None:
        self.on_message = on_message
        self._make_tls, self._on_lost = make_tls, on_lost
        self._connections: dict[Hop, _Connection] = {}
        self._server: asyncio.Server | None = None
        self._loop = asyncio.get_running_loop()

    async def listen(self, transport: Transport, address: Address, tls: ssl.SSLContext | None) -> None:
        self._server = await self._loop.create_server(
            lambda: _Connection(self, Hop(transport, "")), *address, ssl=tls, ssl_handshake_timeout=10 if tls else None
        )

    async def open(self, hop: Hop, timeout_s: float) -> Address:
        """Returns our end's address. Raises OSError."""
        connection = self._open(hop, timeout_s)
        assert connection.opening is not None
        try:
            await first_of(connection.opening)
        except asyncio.CancelledError:
            connection.drop("the call is over")
            raise
        if not connection.opening.cancelled():
            connection.opening.result()
        link = connection.link if self._connections.get(hop) is connection else None
        if name := link and link.get_extra_info("sockname"):
            return name[0], name[1]
        raise ConnectionError(0, "it closed the connection at once")

    def send(self, data: bytes, hop: Hop) -> None:
        if hop in self._connections or data != KEEP_ALIVE:
            (self._connections.get(hop) or self._open(hop, CONNECT_WAIT_S)).send(data)

    def release(self, owner: str) -> None:
        for connection in [each for hop, each in self._connections.items() if hop.owner == owner]:
            connection.drop("the call is over")

    def close(self) -> None:
        if self._server:
            self._server.close()
        for connection in list(self._connections.values()):
            connection.drop("ringtest is closing")

    def admit(self, connection: _Connection) -> None:
        if sum(not hop.owner for hop in self._connections) >= _MAX_ACCEPTED:
            connection.drop("too many are open")
        else:
            self._connections[connection.hop] = connection

    def forget(self, connection: _Connection, why: str) -> None:
        if self._connections.get(connection.hop) is connection:
            del self._connections[connection.hop]
            self._loop.call_soon(self._on_lost, connection.hop, why)

    @cached_property
    def _tls(self) -> asyncio.Future[ssl.SSLContext]:
        """Reading the system's certificates would hold up the loop."""
        return self._loop.run_in_executor(None, self._make_tls)

    def _open(self, hop: Hop, timeout_s: float) -> _Connection:
        connection = self._connections[hop] = _Connection(self, hop)
        connection.opening = asyncio.create_task(self._connect(connection, timeout_s))
        connection.opening.add_done_callback(lambda task: task.cancelled() or task.exception())
        return connection

    async def _connect(self, connection: _Connection, timeout_s: float) -> None:
        hop = connection.hop
        try:
            tls = await asyncio.shield(self._tls) if hop.transport == "tls" else None
            async with asyncio.timeout(timeout_s):
                server, *_ = await locate(hop)
                name = (server.name or server.host).rstrip(".") if tls else None
                await self._loop.create_connection(lambda: connection, *server.address, ssl=tls, server_hostname=name)
        except (OSError, ValueError) as error:
            failure = error if isinstance(error, OSError) else OSError(0, "its certificates or its name cannot be used")
            self.forget(connection, cause_of(failure))
            raise failure from None
        except asyncio.CancelledError:
            self.forget(connection, "the call is over")
            raise
