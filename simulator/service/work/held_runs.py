"""The runs that this worker has loaded, since it places or scores some of their calls."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from weakref import WeakValueDictionary

from simulator.runs.execute.lifecycle import CallLifecycle, RunObserver
from simulator.runs.execute.runner import CANCELLED
from simulator.runs.plan.plan import Plan
from simulator.service.store import runs
from simulator.service.work.call_slots import CallSlots
from simulator.service.work.rendering import Rendering
from simulator.service.work.shared_store import SharedStore
from simulator.spec.errors import InputError

DEFAULT_MAX_CALLS = 50  # for a target that sets none


class RunLayout(NamedTuple):
    target: str
    lines: int
    is_scheduled: bool
    round: int | None = None  # an experiment's, known by the size that it brought the plan to


class HeldRun:
    def __init__(self, plan: Plan, lines: CallSlots) -> None:
        self.plan, self._lines, target = plan, lines, None
        with suppress(InputError):  # it has left the config file, which `rendering` reports
            target = plan.target_in(lines.context.config)
        self.store = SharedStore(plan, target, lines)
        self.stop, self.lifecycle = self.store.stop, CallLifecycle(plan, lines.runner, self.store, RunObserver())
        most = min(plan.options.concurrency, plan.size, (target and target.max_calls) or DEFAULT_MAX_CALLS)
        self.layout = RunLayout(plan.target, most, bool(plan.schedule), plan.size if plan.experiment else None)
        self.offers_a_line_at = 0.0
        self.lines_awaiting_speech = 0

    @cached_property
    def rendering(self) -> Rendering:
        """Raises InputError."""
        return Rendering(self.plan, self._lines.context, self._lines.runner, self.stop)


class HeldRuns:
    def __init__(self, lines: CallSlots) -> None:
        self._context, self._lines = lines.context, lines
        self.by_id: dict[str, HeldRun] = {}
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def hold(self, run_id: str) -> HeldRun | None:
        """Loads the run if need be, and an experiment again for each round. None if it has been deleted."""
        async with self._loading.setdefault(run_id, asyncio.Lock()):  # a large plan is slow to read
            if (held := self.by_id.get(run_id)) and await self._has_grown(held.plan):
                self.by_id.pop(run_id, None)
                if not held.stop.done():  # its calls have all ended, but it may be rendering ahead
                    held.stop.set_result(CANCELLED)
            if run_id not in self.by_id and (plan := await self._context.database.read_retrying(runs.plan, run_id)):
                self.by_id[run_id] = HeldRun(plan, self._lines)
        return self.by_id.get(run_id)

    async def _has_grown(self, plan: Plan) -> bool:
        run = await self._context.database.read_retrying(runs.find, plan.id) if plan.experiment else None
        return run is not None and run.planned_calls != plan.size

    async def catch_up(self) -> None:
        """Stops the runs that were cancelled, and lets go of those that have ended."""
        held = dict(self.by_id)
        is_stopped = await self._context.database.read(runs.unfinished_among, list(held)) if held else {}
        for run_id, run in held.items():
            if is_stopped.get(run_id, True) and not run.stop.done():
                run.stop.set_result(CANCELLED)
            if run_id not in is_stopped:
                self.by_id.pop(run_id, None)
