"""A worker's right to hold calls. The worker hangs up before its lease expires and the others take over."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import structlog

from simulator.service.store import workers
from simulator.service.store.database import Database

log = structlog.get_logger(__name__)

_MOST_REMEMBERED = 3  # of the earlier workers, since one may die before it has inherited
_OWN_SHARE = 0.8  # of a lease. The rest is for the hang-up.


class WorkerLease:
    def __init__(self, database: Database, length_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.worker_id = f"worker-{secrets.token_hex(6)}"
        self.renews_every_s = min(2.0, length_s / 6)
        self.is_forfeit = asyncio.Event()  # another worker has taken over its calls
        self._database, self._length_s, self._clock = database, length_s, clock
        self._renewed_at = self._in_touch_since = clock()

    @property
    def is_held(self) -> bool:
        return self._clock() < self._renewed_at + self._length_s * _OWN_SHARE and not self.is_forfeit.is_set()

    async def begin(self, data: Path, inherit: Callable[[list[str]], Awaitable[None]], url: str | None = None) -> None:
        """We hold the folder's lock, so the last worker that used it is dead, and need not be waited for.

        Its calls are inherited before the others can take them, since their audio is on this disk.
        """
        note, dead = data / "worker", list[str]()
        with suppress(OSError, ValueError):
            dead = note.read_text().strip("\0").split()
        with suppress(OSError):
            note.write_text(" ".join([*dead[-_MOST_REMEMBERED:], self.worker_id]))
        await self._database.write_retrying(workers.join, self.worker_id, url)
        self._renewed_at = self._clock()
        await inherit(dead)
        for worker in dead:
            await self._database.write_retrying(workers.remove, worker)

    async def renew(self) -> None:
        asked_at = self._clock()
        if not await self._database.write(workers.renew, self.worker_id):
            self.is_forfeit.set()
            return
        if self._clock() - self._renewed_at > self._length_s / 2:
            self._in_touch_since = self._clock()
        self._renewed_at = asked_at
        # After an outage nobody has been heard from, and all get one lease to say that they are alive.
        if asked_at - self._in_touch_since >= self._length_s:
            for worker in await self._database.write(workers.remove_silent, self._length_s):
                log.warning("worker given up for dead", worker=worker)

    async def end(self) -> None:
        await self._database.write(workers.remove, self.worker_id)
