"""The runs that this worker has a hand in, each rendered once for all of its calls here."""

import asyncio
from dataclasses import dataclass

from simulator.caller.tape import Ending
from simulator.runs.plan import Plan
from simulator.runs.prepare import Prepared
from simulator.runs.route import DialPacer, Readiness
from simulator.runs.runner import CANCELLED, Runner
from simulator.service.parts import Parts
from simulator.service.store import runs, workers
from simulator.service.store.database import Database, DatabaseAway
from simulator.spec.errors import InputError
from simulator.spec.targets import Target


class SharedPacer(DialPacer):
    """Spaces dials across all workers, by the database's clock."""

    def __init__(self, database: Database, rates: dict[str, float | None]) -> None:
        self._database = database
        self._rates = {name: rate for name, rate in rates.items() if rate}

    async def wait(self, stop: asyncio.Future[Ending]) -> None:
        for name, rate in self._rates.items():
            if not stop.done() and (wait_s := await self._database.insist(workers.take_turn, name, 1 / rate)):
                await asyncio.wait([stop], timeout=wait_s)


@dataclass(frozen=True)
class Rendered:
    plan: Plan  # with this machine's paths
    target: Target
    scenarios: list[Prepared]
    readiness: Readiness


class HeldRun:
    def __init__(self, plan: Plan, parts: Parts, runner: Runner) -> None:
        self.plan = plan
        self.stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._parts, self._runner = parts, runner
        self._rendering: asyncio.Task[Rendered] | None = None

    def rendering(self) -> asyncio.Task[Rendered]:
        """It raises InputError or ChildDied. One that did is begun again."""
        if self._rendering is None or (self._rendering.done() and self._rendering.exception()):
            self._rendering = asyncio.create_task(self._render())
            self._rendering.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._rendering

    def pacer(self, stage: str) -> SharedPacer:
        target = self._parts.config.targets.get(self.plan.target)
        rates = {f"{stage} of run {self.plan.id}": self.plan.options.rate}
        rates[f"{stage} to {self.plan.target}"] = target.calls_per_second if target else None
        return SharedPacer(self._parts.database, rates)

    async def _render(self) -> Rendered:
        target = self._parts.config.named_target(self.plan.target, self.plan.target_params)
        while True:
            try:
                plan = await asyncio.to_thread(self._parts.sounds.local, self.plan)
            except (DatabaseAway, OSError) as error:
                if self.stop.done() or self._parts.disk.is_full():
                    raise InputError(f"A stored clip could not be fetched: {error}") from None
                await asyncio.sleep(1)
            else:
                return Rendered(plan, target, await self._runner.prepare(plan, target), Readiness(target.ready_timeout))


class HeldRuns:
    def __init__(self, parts: Parts, runner: Runner) -> None:
        self._parts, self._runner = parts, runner
        self.by_id: dict[str, HeldRun] = {}

    async def hold(self, run_id: str) -> HeldRun | None:
        """None for one that has been deleted."""
        if run_id not in self.by_id and (plan := await self._parts.database.insist(runs.plan, run_id)):
            self.by_id.setdefault(run_id, HeldRun(plan, self._parts, self._runner))
        return self.by_id.get(run_id)

    async def catch_up(self) -> None:
        """Stops those that were cancelled, and lets go of those that have ended."""
        held = dict(self.by_id)
        is_stopped = await self._parts.database.read(runs.unfinished_among, list(held)) if held else {}
        for run_id, run in held.items():
            if is_stopped.get(run_id, True) and not run.stop.done():
                run.stop.set_result(CANCELLED)
            if run_id not in is_stopped:
                self.by_id.pop(run_id, None)
