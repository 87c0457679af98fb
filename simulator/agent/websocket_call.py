"""One call to the reference agent on a WebSocket."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Protocol

import numpy as np
from aiohttp import WSMessage, WSMsgType

from simulator.agent.behaviour import Behaviour
from simulator.agent.dialects import AgentDialect
from simulator.agent.settings import AgentSettings
from simulator.agent.turn import TrueTurn
from simulator.audio.samples import Pcm, Samples


class MessageSocket(Protocol):
    def __aiter__(self) -> AsyncIterator[WSMessage]: ...
    async def send_str(self, data: str) -> None: ...
    async def send_bytes(self, data: bytes) -> None: ...


class WebSocketCall:
    def __init__(
        self,
        socket: MessageSocket,
        dialect: AgentDialect,
        settings: AgentSettings,
        behaviour: Behaviour,
    ) -> None:
        self._socket = socket
        self._dialect = dialect
        self._settings = settings
        self._behaviour = behaviour
        self._sent_ahead: tuple[TrueTurn, Samples] | None = None  # with where it ended when it was sent

    async def converse(self) -> None:
        """Runs until either side hangs up. It leaves the socket open."""
        with suppress(ConnectionError):
            async for message in self._socket:
                has_data = message.type in (WSMsgType.BINARY, WSMsgType.TEXT)
                for heard in self._dialect.read(message.data) if has_data else ():
                    if isinstance(heard, str):
                        self._behaviour.hear_key(heard)
                    elif len(heard):
                        await self._exchange(heard)
                while self._dialect.replies:
                    await self._send(self._dialect.replies.pop(0))
                if self._behaviour.wants_to_hang_up:
                    for goodbye in self._dialect.hanging_up():
                        await self._send(goodbye)
                    return

    async def _exchange(self, heard: Pcm) -> None:
        start = self._behaviour.position
        said = self._behaviour.exchange(heard)
        if not self._behaviour.sends_audio:
            return
        if self._settings.sends_ahead:
            await self._send_ahead(start)
        else:
            await self._send(self._dialect.audio(said))

    async def _send_ahead(self, now: Samples) -> None:
        """A whole turn goes out as it begins, and is taken back with a `clear` at the moment of a cut."""
        turn, sent_end = self._sent_ahead or (None, 0)
        if turn and turn.end < sent_end and turn.end < self._behaviour.position:
            await asyncio.sleep((turn.end - now) / self._dialect.rate)
            await self._send(self._dialect.clear())
            self._sent_ahead = turn, turn.end
        for begun in self._behaviour.turns[-2:]:
            if now <= begun.start < self._behaviour.position:
                self._sent_ahead = begun, begun.end
                await self._send(self._dialect.audio(np.pad(begun.speech, (begun.start - now, 0))))

    async def _send(self, message: bytes | str) -> None:
        await (self._socket.send_str(message) if isinstance(message, str) else self._socket.send_bytes(message))
