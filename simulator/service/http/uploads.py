"""Uploaded audio: how it gets to disk, a piece at a time, and where it is decoded."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from simulator.audio.codecs.decoding import MAX_FILE_BYTES
from simulator.processes import WorkerPool
from simulator.service import disk
from simulator.service.http.problems import ProblemError
from simulator.service.http.requests import receiving

_PIECE_BYTES = 1 << 18


async def next_piece(read: Callable[[int], Awaitable[bytes]]) -> bytes:
    async with receiving():
        return await read(_PIECE_BYTES)


class Upload:
    """Saves the files of one request, which share one size limit."""

    def __init__(self, request: web.Request, space: disk.Disk, name: str = "") -> None:
        self._space, self._name, self._room = space, name, MAX_FILE_BYTES
        self._require_room(request.content_length or 0)

    async def save(self, read: Callable[[int], Awaitable[bytes]], path: Path) -> None:
        with path.open("wb") as file:
            while piece := await next_piece(read):
                self._require_room(len(piece))
                self._room -= len(piece)
                await asyncio.to_thread(file.write, piece)

    def _require_room(self, size: int) -> None:
        if size > self._room:
            raise ProblemError(413, "The upload is larger than the limit of 1 GB.", self._name)
        if self._space.is_full(size):
            raise ProblemError(507, disk.FULL if self._space.is_full() else "The disk has no room for this.")


@dataclass
class Decoders:
    """Uploaded audio is decoded in other processes, so that a bad file cannot take the service down."""

    for_replays: WorkerPool = field(default_factory=lambda: WorkerPool(1))
    for_clips: WorkerPool = field(default_factory=lambda: WorkerPool(1))
    replays_waiting: int = 0

    async def while_serving(self, app: web.Application) -> AsyncIterator[None]:
        yield
        await self.for_replays.close()
        await self.for_clips.close()


DECODERS = web.AppKey("decoders", Decoders)
