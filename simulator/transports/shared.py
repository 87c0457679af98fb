"""What the calls of one process share: a SIP port, a registration, a server for callbacks, and the watchdog."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from simulator.transports.watchdog import Watchdog

_Resource = TypeVar("_Resource")


class SharedResources:
    def __init__(self) -> None:
        self.watchdog = Watchdog()
        self._made: list[tuple[object, Any]] = []  # not a dict, since a target cannot be hashed

    def get(self, kind: Callable[..., _Resource], *arguments: object) -> _Resource:
        """Makes `kind(*arguments, watchdog)` once. It must have an `async def close()`."""
        key = (kind, arguments)
        if all(known != key for known, _ in self._made):
            self._made.append((key, kind(*arguments, self.watchdog)))
        resource: _Resource = next(made for known, made in self._made if known == key)
        return resource

    async def close(self) -> None:
        await asyncio.gather(*(made.close() for _, made in self._made))
        await self.watchdog.close()
