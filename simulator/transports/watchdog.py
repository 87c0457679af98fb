"""A child process that hangs up the calls of a control process that was killed.

It is told what each open call would need, and keeps that as bytes, in memory. It imports a transport only once its
parent has gone, so it stays small. A media process could not do this: their calls share one SIP port, a registration
belongs to none of them, and each message would delay a tick.
"""

import asyncio
import pickle
import signal
import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from simulator.processes import Child

_State = TypeVar("_State")
HangUp = Callable[[], Awaitable[object]]  # one that can be pickled

_LIFE_S = 30  # after its parent's
_RESTART_AFTER_S = 1


class Watchdog:
    """Its process starts with the first call that needs it."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._kept: dict[str, tuple[bytes, bytes]] = {}  # the function that ends a call, and the call's state

    def keep(self, key: str, hang_up: HangUp) -> None:
        """For a call that ends by a request of its own."""
        OpenCalls(self, _run_each).keep(key, hang_up)

    def forget(self, key: str) -> None:
        if self._kept.pop(key, None) and self._child:
            self._child.send((key, None))

    async def close(self) -> None:
        """Any call that is still open is hung up."""
        child, has_work, self._child, self._kept = self._child, bool(self._kept), None, {}
        if child and has_work:
            await child.close()
        elif child:
            child.kill()

    def _store(self, key: str, entry: tuple[bytes, bytes]) -> None:
        if self._kept.get(key) != entry:
            self._kept[key] = entry
            if self._child:
                self._child.send((key, entry))
            else:
                self._start()

    def _start(self) -> None:
        if self._kept and not self._child:
            with suppress(OSError):  # the call goes on, and its next change tries again
                self._child = Child(_watch, lambda _: None, self._on_exit)
                for each in self._kept.items():
                    self._child.send(each)

    def _on_exit(self) -> None:
        self._child = None
        asyncio.get_running_loop().call_later(_RESTART_AFTER_S, self._start)


class OpenCalls(Generic[_State]):
    """Calls that are ended together, by one function that is given their states."""

    def __init__(self, watchdog: Watchdog, hang_up: Callable[[Sequence[_State]], Awaitable[None]]) -> None:
        self._watchdog, self._hang_up = watchdog, pickle.dumps(hang_up)

    def keep(self, key: str, state: _State | None) -> None:
        """None is for a call that is over."""
        if state is None:
            self._watchdog.forget(key)
        else:
            self._watchdog._store(key, (self._hang_up, pickle.dumps(state)))


def _watch(connection: Connection) -> None:
    kept: dict[str, tuple[bytes, bytes]] = {}
    with suppress(EOFError, OSError):  # the second, if the parent died in the middle of a message
        while True:
            key, entry = connection.recv()
            if entry:
                kept[key] = entry
            else:
                kept.pop(key, None)
    signal.alarm(_LIFE_S)  # it kills the process, even if a thread is stuck in a request
    groups: dict[bytes, list[Any]] = defaultdict(list)
    for hang_up, state in kept.values():
        groups[hang_up].append(pickle.loads(state))
    asyncio.run(_run_each([partial(pickle.loads(hang_up), states) for hang_up, states in groups.items()]))


async def _run_each(hang_ups: Sequence[HangUp]) -> None:
    """One that fails must not stop the others."""
    for outcome in await asyncio.gather(*(each() for each in hang_ups), return_exceptions=True):
        if isinstance(outcome, Exception):
            traceback.print_exception(outcome)
