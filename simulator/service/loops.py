"""Background loops, which poll for work for as long as the service runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from simulator.service.store.database import DatabaseDown

log = structlog.get_logger(__name__)

POLL_S = 0.2  # for what another process has done


class Notifier:
    """Wakes this process's loops when it has changed something, so that they need not wait for their next poll."""

    def __init__(self) -> None:
        self._listeners: set[asyncio.Event] = set()

    def listener(self) -> asyncio.Event:
        self._listeners.add(event := asyncio.Event())
        return event

    def notify(self) -> None:
        for event in self._listeners:
            event.set()


async def repeat(work: Callable[[], Awaitable[object]], every_s: float, or_on: asyncio.Event | None = None) -> None:
    """Carries on after any error. One that repeats is logged once."""
    or_on, last_error = or_on or asyncio.Event(), None
    while True:
        or_on.clear()
        try:
            await work()
            last_error = None
        except Exception as error:
            if repr(error) != last_error:
                is_expected = isinstance(error, DatabaseDown | OSError)
                log.error("work is held up", work=work.__qualname__, error=str(error), exc_info=not is_expected)
            last_error = repr(error)
            await asyncio.sleep(0.5)
        with suppress(TimeoutError):
            async with asyncio.timeout(every_s):
                await or_on.wait()
