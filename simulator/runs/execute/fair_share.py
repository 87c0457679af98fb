"""Shares a few slots among runs, so that a large run never blocks a small one."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from simulator.transports.base import first_of


class Owner(NamedTuple):
    """The run that a piece of work is for."""

    run_id: str
    is_scheduled: bool = False


class FairSemaphore:
    """A semaphore that serves scheduled runs first, and otherwise goes round the runs that wait."""

    def __init__(self, size: int, *, kept_for_schedules: int = 0) -> None:
        self._free, self._kept = size, kept_for_schedules
        self._waiting: dict[Owner, deque[asyncio.Future[None]]] = {}  # the next to be served comes first

    @asynccontextmanager
    async def take(self, owner: Owner, *ends: asyncio.Future[Any]) -> AsyncIterator[bool]:
        """Gives False, and no slot, if one of the `ends` comes first."""
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(owner, deque()).append(turn)
        self._serve()
        try:
            if not turn.done():
                await first_of(turn, *ends)
            turn.cancel()  # unless it has come
            yield not turn.cancelled()
        finally:
            turn.cancel()
            self._free += not turn.cancelled()
            self._serve()

    def _serve(self) -> None:
        while self._waiting:
            owner = max(self._waiting, key=lambda each: each.is_scheduled)
            if self._free <= (0 if owner.is_scheduled else self._kept):
                return
            queue = self._waiting.pop(owner)
            while queue and queue[0].cancelled():
                queue.popleft()
            if queue:
                self._free -= 1
                queue.popleft().set_result(None)
            if queue:
                self._waiting[owner] = queue
