"""Requests that wait for a run to end. One database query serves all of them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from aiohttp import web

from simulator.service.context import ServiceContext
from simulator.service.loops import POLL_S, repeat
from simulator.service.store import runs


class LongPolls:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._waiters: dict[asyncio.Event, str] = {}

    async def until_ended(self, run_id: str, at_most_s: float) -> None:
        self._waiters[ended := asyncio.Event()] = run_id
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), at_most_s)
        finally:
            del self._waiters[ended]

    async def while_serving(self, app: web.Application) -> AsyncIterator[None]:
        looking = asyncio.create_task(repeat(self._look, POLL_S, self._context.notifier.listener()))
        yield
        looking.cancel()

    async def release_all(self, app: web.Application) -> None:
        for ended in self._waiters:
            ended.set()

    async def _look(self) -> None:
        if waiters := dict(self._waiters):
            unfinished = await self._context.database.read(runs.unfinished_among, set(waiters.values()))
            for ended, run_id in waiters.items():
                if run_id not in unfinished:
                    ended.set()


LONG_POLLS = web.AppKey("waiting", LongPolls)
