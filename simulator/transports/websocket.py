"""Binary PCM16 mono frames over a WebSocket."""

import asyncio
import json
import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
import numpy as np

from simulator.audio.samples import FRAME_MS, Pcm, Samples
from simulator.caller.playout import QueuePlayout
from simulator.caller.tape import Ending
from simulator.transports.base import AsyncWireSettings, CallFailed, Wire, samples_since

_MAX_UNSENT_FRAMES = 2000 // FRAME_MS
_MAX_MESSAGE_BYTES = 16 * 2**20  # some agents send a whole reply at once
_CLOSE_WAIT_S = 2
_ORDERLY_CLOSE_CODES = (0, 1000, 1001, 1005)  # aiohttp gives 0 for a close frame with no code


class _LittleEndian:
    def encode(self, pcm: Pcm) -> Pcm:
        return pcm.astype("<i2", copy=False)


@dataclass(frozen=True)
class WebSocketSettings(AsyncWireSettings):
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    rate: int
    timeout_s: float

    async def connect(self) -> Wire:
        session = aiohttp.ClientSession()
        try:
            return WebSocketWire(session, await self._open(session), self.rate)
        except BaseException:
            await session.close()
            raise

    async def _open(self, session: aiohttp.ClientSession) -> aiohttp.ClientWebSocketResponse:
        # aiohttp's own messages hold the URL, whose query may hold a key.
        try:
            async with asyncio.timeout(self.timeout_s):
                return await session.ws_connect(self.url, headers=self.headers, max_msg_size=_MAX_MESSAGE_BYTES)
        except aiohttp.WSServerHandshakeError as error:
            check = "credentials" if error.status in (401, 403) else "path"
            ending = Ending("rejected", f"The WebSocket upgrade got HTTP {error.status}. Check the target's {check}.")
        except aiohttp.ClientSSLError as error:
            ending = Ending("unreachable", f"TLS with {error.host} failed: {error.__cause__}")
        except aiohttp.ClientConnectorError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            ending = Ending("unreachable", f"Cannot connect to {error.host}:{error.port}: {cause}.")
        except TimeoutError:
            ending = Ending("no_answer", f"The WebSocket did not open within {self.timeout_s:g} s.")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            ending = Ending("unreachable", f"The WebSocket did not open ({type(error).__name__}).")
        raise CallFailed(ending)


class WebSocketWire:
    encoder = _LittleEndian()
    is_stream = True

    def __init__(self, session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse, rate: int) -> None:
        self.playout = QueuePlayout(rate)
        self.ending: Ending | None = None
        self._socket = socket
        self._rate = rate
        self._arrived: deque[tuple[int, bytes | None]] = deque()  # None is a `clear`
        self._half_sample = b""
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._carry(session))

    def send(self, payload: bytes, position: Samples) -> None:
        if self.ending:
            return
        if self._unsent.qsize() > _MAX_UNSENT_FRAMES:
            self.ending = Ending("connection_lost", "The agent stopped reading from the WebSocket.")
        self._unsent.put_nowait(payload)

    def receive(self, origin_ns: int) -> None:
        while self._arrived:
            arrival_ns, data = self._arrived.popleft()
            arrival = samples_since(origin_ns, arrival_ns, self._rate)
            if data is None:
                self._half_sample = b""
                self.playout.clear(arrival)
                continue
            data = self._half_sample + data
            self._half_sample = data[len(data) & ~1 :]
            if len(data) > 1:
                self.playout.queue(np.frombuffer(data, "<i2", len(data) // 2), arrival)

    def close(self) -> None:
        self._closing.set()

    async def _carry(self, session: aiohttp.ClientSession) -> None:
        async with session:
            reader, writer = asyncio.create_task(self._read()), asyncio.create_task(self._write())
            await self._closing.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_WAIT_S):
                    await self._socket.close()
            reader.cancel()
            writer.cancel()

    async def _write(self) -> None:
        with suppress(aiohttp.ClientError, OSError):  # the reader reports how it closed
            while True:
                await self._socket.send_bytes(await self._unsent.get())

    async def _read(self) -> None:
        while True:
            message = await self._socket.receive()
            if message.type is aiohttp.WSMsgType.BINARY:
                self._arrived.append((time.monotonic_ns(), message.data))
            elif message.type is aiohttp.WSMsgType.TEXT:
                if _is_clear(message.data):
                    self._arrived.append((time.monotonic_ns(), None))
            elif message.type is aiohttp.WSMsgType.CLOSE and message.data in _ORDERLY_CLOSE_CODES:
                self.ending = Ending("agent_hung_up")
                return
            else:
                how = f"with code {message.data}" if message.type is aiohttp.WSMsgType.CLOSE else "without a goodbye"
                self.ending = Ending("connection_lost", f"The WebSocket closed {how}.")
                return


def _is_clear(text: str) -> bool:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        return text.strip() == "clear"
    return isinstance(message, dict) and "clear" in (message.get("type"), message.get("event"))
