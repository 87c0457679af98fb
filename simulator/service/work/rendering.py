"""Renders a run's scenarios as its calls need them, a little ahead, and lets go of those that have been used."""

import asyncio
import math

from tenacity import retry, retry_if_exception_type, wait_fixed

from simulator.processes import ChildDied
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.runner import Preparation, Runner
from simulator.runs.plan.plan import Plan
from simulator.service import disk
from simulator.service.context import ServiceContext
from simulator.service.store import runs
from simulator.service.store.database import DatabaseDown
from simulator.spec.errors import InputError
from simulator.spec.scenario.scenario import Scenario
from simulator.tape.tape import Ending

_KEPT_BEHIND = 16  # for the calls that are placed again. Older ones come from the clip cache.


class Rendering:
    def __init__(self, plan: Plan, context: ServiceContext, runner: Runner, stop: asyncio.Future[Ending]) -> None:
        self._plan, self._context, self._runner = plan, context, runner
        self._shared = Preparation(plan, plan.target_in(context.config))
        calls_at_once = min(plan.calls_at_once(self._shared.target), context.config.service.calls_per_worker)
        self._ahead = math.ceil(calls_at_once / plan.options.repeat)
        self._variants: dict[int, asyncio.Task[Prepared]] = {}  # the one that was asked for last comes last
        self._in_order = asyncio.Lock()
        self._warnings: set[str] | None = None  # that are in the database
        self._stop = stop
        stop.add_done_callback(self._cancel)

    def of(self, variant: int) -> asyncio.Task[Prepared]:
        """The task raises InputError or ChildDied, and is cancelled when the run is stopped."""
        for each in range(variant, min(variant + 1 + self._ahead, len(self._plan.scenarios))):
            is_begun = each in self._variants
            self._variants[each] = self._variants.pop(each) if is_begun else self._begin(self._plan.scenarios[each])
        for each in list(self._variants)[: -(1 + self._ahead + _KEPT_BEHIND)]:
            if self._variants[each].done():
                del self._variants[each]
        return self._variants[variant]

    async def begin(self, first: int) -> None:
        """Checks the voices of every scenario from the `first`, and renders what the first call waits for."""
        await self._runner.check(self._shared, first)
        for variant in range(first, len(self._plan.scenarios) if self._plan.is_rendered_ahead else first + 1):
            await asyncio.shield(self.of(variant))

    def outcome_of(self, variant: int, rendering: asyncio.Task[Prepared]) -> Prepared:
        """A scenario that cannot be rendered costs only its own calls. An experiment cannot do without any."""
        try:
            return rendering.result()
        except (InputError, ChildDied) as error:
            if self._plan.experiment:
                raise
            return self._shared.unrenderable(self._plan.scenarios[variant], str(error))

    def _begin(self, scenario: Scenario) -> asyncio.Task[Prepared]:
        task = asyncio.create_task(self._render(scenario))
        task.add_done_callback(lambda task: task.cancelled() or task.exception())  # no call may come to need it
        if self._stop.done():
            task.cancel()
        return task

    def _cancel(self, _: object) -> None:
        for task in self._variants.values():
            task.cancel()

    async def _render(self, scenario: Scenario) -> Prepared:
        async with self._in_order:
            prepared = await self._runner.prepare_scenario(await self._with_its_files(scenario), self._shared)
            if self._warnings is None or not self._warnings.issuperset(prepared.warnings):
                await self._context.database.write_retrying(runs.add_warnings, self._plan.id, prepared.warnings)
                self._warnings = {*(self._warnings or ()), *prepared.warnings}
        return prepared

    @retry(retry=retry_if_exception_type((DatabaseDown, OSError)), wait=wait_fixed(1))
    async def _with_its_files(self, scenario: Scenario) -> Scenario:
        try:
            return await asyncio.to_thread(self._context.sounds.local, scenario)
        except (DatabaseDown, OSError):
            if self._context.disk.is_full():
                raise InputError(f"A stored clip could not be fetched. {disk.FULL}") from None
            raise
