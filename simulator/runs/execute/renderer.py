"""Renders speech in other processes, one scenario at a time, with the runs taking turns."""

import asyncio
from collections.abc import Callable
from weakref import WeakValueDictionary

from simulator.processes import Parameters, Result, WorkerPool
from simulator.runs.execute import prepare
from simulator.runs.execute.fair_share import FairSemaphore, Owner

# A run has one at most, so one slow scenario holds up no other run. The last is kept for schedules.
_PROCESSES = 3


class Renderer:
    def __init__(self) -> None:
        self._pool = WorkerPool(_PROCESSES, name="renderer", preload=prepare.__name__)
        self._turns = FairSemaphore(_PROCESSES, kept_for_schedules=1)
        self._one_at_a_time: WeakValueDictionary[Owner, asyncio.Lock] = WeakValueDictionary()

    def keep_a_spare(self) -> None:
        """For a service, whose next run must not wait for a process to start."""
        self._pool.keep_a_spare()

    async def run(
        self, owner: Owner, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        async with self._one_at_a_time.setdefault(owner, asyncio.Lock()), self._turns.take(owner):
            return await self._pool.run_retrying(function, *args, **kwargs)

    async def close(self) -> None:
        await self._pool.close()
