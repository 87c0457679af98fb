"""Opens a call's WebSocket."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import aiohttp

from simulator.tape.tape import Ending
from simulator.transports.base import CLOSE_WAIT_S, AsyncWireSettings, CallFailed, Leg, Wire
from simulator.transports.dialect import AudioDialect
from simulator.transports.http import Endpoint, failure
from simulator.transports.websocket.pings import MOST_PATIENCE_S
from simulator.transports.websocket.wire import WebSocketWire

MAX_MESSAGE_BYTES = 16 * 2**20  # some agents send a whole reply at once


@dataclass(frozen=True)
class WebSocketSettings(AsyncWireSettings):
    endpoint: Endpoint
    dialect: AudioDialect

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        session = self.endpoint.session()
        try:
            opened = await self._open(session)
        except BaseException:
            if accepted:
                accepted.close()
            await session.close()
            raise
        wire = WebSocketWire(opened, self.dialect, rate, session.close, to_leg=accepted)
        return await wire.answered(self.endpoint.timeout_s)

    async def _open(self, session: aiohttp.ClientSession) -> aiohttp.ClientWebSocketResponse:
        endpoint = self.endpoint
        try:
            async with asyncio.timeout(endpoint.timeout_s):
                return await session.ws_connect(endpoint.url, max_msg_size=MAX_MESSAGE_BYTES, autoping=False)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise CallFailed(failure("The WebSocket upgrade", error, endpoint.timeout_s)) from None


class ProbingLeg(Leg):
    """After the hang-up, its wire checks whether the far end had frozen, and reports that over a socket pair."""

    def __init__(self, settings: AsyncWireSettings, *, call_id: object = None, credentials: Iterable[str] = ()) -> None:
        self._from_wire, to_leg = socket.socketpair()
        self._from_wire.setblocking(False)
        super().__init__(settings, [to_leg], call_id=call_id, credentials=credentials)

    async def hang_up(self, *, wire_closed_in_order: bool) -> Ending | None:
        frozen = None
        with self._from_wire, suppress(OSError):
            async with asyncio.timeout(MOST_PATIENCE_S + CLOSE_WAIT_S):
                if wire_closed_in_order and (why := await asyncio.get_running_loop().sock_recv(self._from_wire, 1024)):
                    frozen = Ending("connection_lost", why.decode())
        await super().hang_up(wire_closed_in_order=wire_closed_in_order and not frozen)
        return frozen


class WebSocketLeg(ProbingLeg):
    def __init__(
        self, endpoint: Endpoint, dialect: AudioDialect, *, call_id: object = None, credentials: Iterable[str] = ()
    ) -> None:
        super().__init__(WebSocketSettings(endpoint, dialect), call_id=call_id, credentials=credentials)
