"""This worker's lines: what every call needs, when it may be dialled, and when it must be hung up."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from simulator.runs.execute.fair_share import FairSemaphore
from simulator.runs.execute.runner import Runner
from simulator.service import disk
from simulator.service.context import ServiceContext
from simulator.service.work.call_files import CallFiles
from simulator.service.work.lease import WorkerLease
from simulator.tape.tape import Ending

STOPPED = Ending("worker_lost", "The worker was stopped during this call. It was not dialled again.")
CUT_OFF = Ending("worker_lost", "The worker was out of touch with the database for too long, and hung up.")
DISK_FULL = Ending("simulator_error", disk.FULL)


class CallSlots:
    def __init__(self, context: ServiceContext, runner: Runner, lease: WorkerLease) -> None:
        self.context, self.runner, self.lease = context, runner, lease
        self.spool = CallFiles(context.storage, context.data)
        self.turns = FairSemaphore(context.config.service.calls_per_worker)
        self.draining: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._live: set[asyncio.Future[Ending]] = set()

    @property
    def live_calls(self) -> int:
        return len(self._live)

    @property
    def trouble(self) -> Ending | None:
        """Why no call may be up now."""
        return CUT_OFF if not self.lease.is_held else DISK_FULL if self.context.disk.is_full() else None

    def hang_up(self, ending: Ending) -> None:
        for stop in self._live:
            _resolve(stop, ending)

    @contextmanager
    def in_use(self, run_stop: asyncio.Future[Ending]) -> Iterator[asyncio.Future[Ending]]:
        """Gives the call's own stop, which also follows its run's."""
        stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

        def on_run_stopped(stopped: asyncio.Future[Ending]) -> None:
            _resolve(stop, stopped.result())

        self._live.add(stop)
        run_stop.add_done_callback(on_run_stopped)
        try:
            yield stop
        finally:
            self._live.discard(stop)
            run_stop.remove_done_callback(on_run_stopped)
            _resolve(stop, STOPPED)


def _resolve(stop: asyncio.Future[Ending], ending: Ending) -> None:
    if not stop.done():
        stop.set_result(ending)
