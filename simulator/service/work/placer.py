"""Gives each free line its run's next call, and takes up the calls of a worker that has died."""

import asyncio
import time
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any, Literal

import structlog

from simulator.analysis.options import AnalysisOptions
from simulator.processes import ChildDied
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import PlannedCall
from simulator.service.context import ServiceContext
from simulator.service.loops import POLL_S
from simulator.service.store import calls, runs
from simulator.service.store.database import DatabaseDown, Row
from simulator.service.work.call_slots import CallSlots
from simulator.service.work.held_runs import HeldRun, HeldRuns, RunLayout
from simulator.service.work.lease import WorkerLease
from simulator.service.work.shared_store import HandedOver
from simulator.spec.errors import InputError
from simulator.transports.base import first_of

log = structlog.get_logger(__name__)

_MOST_UNSCORED = 100  # of a run's calls on one worker. Then a line waits for its call's score.


class Placer:
    def __init__(self, context: ServiceContext, runner: Runner, lease: WorkerLease) -> None:
        self.lines = CallSlots(context, runner, lease)
        self.runs = HeldRuns(self.lines)
        self._context, self._database, self._worker_id = context, context.database, lease.worker_id
        self._active: dict[asyncio.Task[None], tuple[str, int]] = {}  # with the run's id and the call's index
        self._taking = asyncio.Lock()  # so that a row that is ours and not active is one that we have lost track of

    async def prepare(self, run_id: str) -> RunLayout | None:
        """Readies the first call of the run or round before it takes a line. None if the run cannot go on."""
        try:
            if (run := await self.runs.hold(run_id)) is None:
                return None
            row = await self._database.read_retrying(runs.find, run_id) if run.plan.experiment else None
            first = min(row.ended_calls, run.plan.size - 1) if row else 0
            rendering = asyncio.create_task(run.rendering.begin(first))
            try:
                await first_of(rendering, self.lines.draining, run.stop)
            finally:
                rendering.cancel()
            if run.stop.done():
                return None
            if rendering.done():
                rendering.result()
        except Exception as error:
            await self._database.write_retrying(runs.give_up, run_id, _cause_of(error, run_id))
            return None
        return run.layout

    async def place_next(self, run_id: str, of_round: int | None = None) -> Literal["used", "not needed"]:
        """Returns when the line is free again. The rest of the call's life goes on without it."""
        if self.lines.draining.done():
            return "used"
        try:
            run = await self.runs.hold(run_id)
        except Exception as error:
            await self._database.write_retrying(runs.give_up, run_id, _cause_of(error, run_id))
            return "not needed"
        if run and run.layout.round != of_round:  # the new round has lines of its own, perhaps of another target
            return "not needed"
        line_is_free: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        async with self._taking:
            call = await self._database.write_retrying(calls.take_next, run.plan, self._worker_id) if run else None
            if run is None or call is None:
                return "not needed"
            life = self._begin(run_id, call.index, self._run_attempt(run, call, line_is_free))
        await first_of(line_is_free, life)
        unscored = run.store.unscored
        while not life.done() and call.index in unscored and len(unscored) > _MOST_UNSCORED:
            await first_of(life, timeout_s=POLL_S)
        self._context.notifier.notify()
        return "used"

    async def adopt(self, dead: Collection[str] = ()) -> None:
        """Takes over orphaned calls. `dead` names workers that have died, though their leases have not run out."""
        async with self._taking:
            active = set(self._active.values())
            if await self._database.read_retrying(calls.orphans, self._worker_id, active, dead):
                for row in await self._database.write_retrying(calls.adopt, self._worker_id, active, dead):
                    self._begin(row.run_id, row.position, self._resume(row))

    async def wait_until_idle(self) -> None:
        """Call it only after `draining` is set."""
        async with self._taking:
            pass
        while self._active:
            await asyncio.wait(self._active)

    def _begin(self, run_id: str, index: int, life: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            """A fault of ours must end the run as an error, and not leave it running for ever."""
            try:
                with suppress(HandedOver):
                    await life
            except Exception as error:
                cause = _cause_of(error, run_id)
                await self._database.write_retrying(calls.abandon, run_id, index, self._worker_id, cause)
                self._context.notifier.notify()

        self._active[task := asyncio.create_task(guarded())] = run_id, index
        task.add_done_callback(self._active.pop)
        return task

    async def _run_attempt(self, run: HeldRun, call: PlannedCall, line_is_free: asyncio.Future[None]) -> None:
        async def free_line() -> None:
            async with self._taking:  # if its reply is lost, the repeat must not free a line that took the call since
                await self._database.write_retrying(calls.free_line, call, self._worker_id)
            line_is_free.set_result(None)

        if prepared := await self._prepared(run, call):
            await run.lifecycle.run_attempt(call, prepared, free_line)
        else:
            await free_line()

    async def _prepared(self, run: HeldRun, call: PlannedCall) -> Prepared | None:
        """None if the line is better given to a run whose speech is ready. The rendering goes on."""
        rendering, is_noted = run.rendering.of(call.variant), False
        try:
            while not rendering.done():
                if self.lines.draining.done() or await self._keeps_a_run_waiting(run):
                    return None
                await first_of(rendering, self.lines.draining, timeout_s=POLL_S)
                if not (rendering.done() or is_noted):
                    is_noted = True
                    await self._count_a_wait(run, 1)
        finally:
            if is_noted:
                await self._count_a_wait(run, -1)
        return None if rendering.cancelled() else run.rendering.outcome_of(call.variant, rendering)

    async def _count_a_wait(self, run: HeldRun, more: int) -> None:
        """Only for show, so it does not wait out an outage."""
        was_waiting, run.lines_awaiting_speech = run.lines_awaiting_speech > 0, run.lines_awaiting_speech + more
        if was_waiting != (run.lines_awaiting_speech > 0):
            with suppress(DatabaseDown):
                await self._database.write(runs.note_a_wait_for_speech, run.plan.id, not was_waiting)

    async def _keeps_a_run_waiting(self, run: HeldRun) -> bool:
        """Only one of its lines asks at a time, so that no more are given up than are needed."""
        if (now := time.monotonic()) < run.offers_a_line_at:
            return False
        run.offers_a_line_at = now + POLL_S
        return await self._database.read_retrying(runs.is_kept_waiting_by, run.plan.id, run.plan.target)

    async def _resume(self, row: Row) -> None:
        if (run := await self.runs.hold(row.run_id)) is None:
            return
        call = run.plan.call(row.position, row.attempt)
        attempts = await run.store.attempts(call)
        if row.state == "open":
            await run.lifecycle.settle(call, await _analysis_for(run, call), attempts)
            return
        placed, earlier = await run.store.recovered(call), [each for each in attempts if each.id != call.id]
        analysis = await _analysis_for(run, call) if placed.tape.length or earlier else run.plan.analysis(call.scenario)
        await run.lifecycle.judge(call, placed, analysis, earlier)


async def _analysis_for(run: HeldRun, call: PlannedCall) -> AnalysisOptions:
    with suppress(InputError, ChildDied):  # the call's own result then says what is missing
        await first_of(rendering := run.rendering.of(call.variant))
        if not rendering.cancelled():
            return rendering.result().analysis
    return run.plan.analysis(call.scenario)


def _cause_of(error: Exception, run_id: str) -> str:
    if isinstance(error, InputError | ChildDied):
        return str(error)
    log.error("run given up", run_id=run_id, exc_info=error)
    return f"The service failed with {type(error).__name__}. Its log has the cause."
