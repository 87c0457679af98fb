"""Takes a large body to disk, a piece at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path

from aiohttp import web

from simulator.audio.files import MAX_FILE_BYTES
from simulator.service import disk
from simulator.service.http.problems import Refusal

_PIECE_BYTES = 1 << 18
_STALLED_AFTER_S = 60


class Upload:
    """The files of one request share its limit."""

    def __init__(self, request: web.Request, space: disk.Disk, field: str = "") -> None:
        self._space, self._field, self._room = space, field, MAX_FILE_BYTES
        self._require_room(request.content_length or 0)

    async def save(self, read: Callable[[int], Awaitable[bytes]], path: Path) -> None:
        with path.open("wb") as file:
            try:
                while piece := await asyncio.wait_for(read(_PIECE_BYTES), _STALLED_AFTER_S):
                    self._require_room(len(piece))
                    self._room -= len(piece)
                    await asyncio.to_thread(file.write, piece)
            except (TimeoutError, ConnectionError):
                raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "The upload stopped before its end.") from None

    def _require_room(self, size: int) -> None:
        if size > self._room:
            raise Refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The upload is larger than the limit of 1 GB.", self._field
            )
        if self._space.is_full(size):
            raise Refusal(
                HTTPStatus.INSUFFICIENT_STORAGE,
                disk.FULL if self._space.is_full() else "The disk has no room for this.",
            )
