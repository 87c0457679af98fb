"""A whole run in this process, with no database."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from simulator.caller.tape import Ending
from simulator.runs.call_log import CallLog, drop_audio_if_clean
from simulator.runs.conclude import conclude
from simulator.runs.control import control_for, with_control
from simulator.runs.experiment import Experiment
from simulator.runs.folder import prepare_folder
from simulator.runs.plan import Plan, PlannedCall
from simulator.runs.prepare import Prepared
from simulator.runs.redial import in_place_of, is_placed_again, keep_attempt, let_stand, next_attempt, weight_of
from simulator.runs.result import CallResult, RunResult
from simulator.runs.route import Route
from simulator.runs.runner import Placed, Runner
from simulator.scoring.cues.record import Pool
from simulator.spec.targets import Target
from simulator.transports.base import first_of

Deliver = Callable[[CallResult], Coroutine[Any, Any, None]]

_SHORTEST_CYCLE_S = 1  # in a load run, or an agent that refuses calls would get thousands more


class RunObserver:
    """Is told how a run goes, and by default does nothing about it."""

    def on_dial(self, call: PlannedCall) -> None:
        pass

    def on_progress(self, call: PlannedCall, step: int | None) -> None:
        pass

    def on_scored(self, result: CallResult, *, is_final: bool) -> None:
        pass

    def on_warning(self, warning: str) -> None:
        pass


async def run_locally(
    plan: Plan,
    target: Target,
    folder: Path,
    runner: Runner,
    stop: asyncio.Future[Ending],
    observer: RunObserver,
    deliver: Deliver | None = None,
    baseline: RunResult | None = None,
) -> RunResult:
    """When `stop` gets a result, every live call is hung up, and what was recorded is kept."""
    preparing = asyncio.create_task(runner.prepare(plan, target))
    await first_of(preparing, stop)
    if not preparing.done():
        preparing.cancel()
        await asyncio.gather(preparing, return_exceptions=True)
        return conclude(plan, [], cancelled=True)
    prepared = preparing.result()
    prepare_folder(folder, plan.id)
    warnings = [warning for each in prepared for warning in each.warnings]
    with closing(CallLog(folder)) as log:
        lines = _Lines(plan, prepared, runner, observer, log, deliver)
        await lines.dial_all(Route.to(target, folder, stop, lines.on_held_back))
        result = conclude(
            plan, log.read(), cancelled=stop.done(), warnings=warnings + lines.warnings, baseline=baseline
        )
        result.save(folder)
        log.give_way_to(result)
    return result


class _Attempt(NamedTuple):
    call: PlannedCall
    placed: Placed
    result: CallResult
    pool: Pool  # that it was judged by


@dataclass
class _Lines:
    """As many as there may be calls at once. Each dials again as soon as its call has ended."""

    plan: Plan
    prepared: list[Prepared]
    runner: Runner
    observer: RunObserver
    log: CallLog
    deliver: Deliver | None
    warnings: list[str] = field(default_factory=list)

    async def dial_all(self, route: Route) -> None:
        self._route, self._waiting, load = route, self.plan.order(), self.plan.load
        calls_at_once = self.plan.calls_at_once(route.target)
        self._free_line = asyncio.Semaphore(calls_at_once)
        self._experiments = {name: Experiment(terms.planned_calls) for name, terms in self.plan.terms.items()}
        ends_in_s = load.ramp_s + load.duration_s if load else None
        over = asyncio.create_task(first_of(route.stop, timeout_s=ends_in_s))
        self._no_more_dials: asyncio.Future[Any] = over if load else route.stop
        try:
            async with asyncio.TaskGroup() as self._tasks:
                for line in range(calls_at_once):
                    self._tasks.create_task(self._keep_dialling(load.ramp_s * line / calls_at_once if load else 0))
        finally:
            over.cancel()

    def on_held_back(self, calls: int) -> None:
        if not self.warnings:
            self.warnings.append(
                f"ringtest held calls back when {calls} were up, since this machine could then measure no more at once."
            )
            self.observer.on_warning(self.warnings[0])

    async def _keep_dialling(self, first_in_s: float) -> None:
        clock, over = asyncio.get_running_loop().time, self._no_more_dials
        next_at = clock() + first_in_s
        while True:
            if self.plan.load and next_at > clock():
                await first_of(over, timeout_s=next_at - clock())
            if over.done() or (index := next(self._waiting, None)) is None:
                return
            next_at = clock() + _SHORTEST_CYCLE_S
            await self._dial(self.plan.call(index))

    async def _dial(self, call: PlannedCall) -> None:
        if (placed := await self._place(call)) is None:
            return
        finishing = self._tasks.create_task(self._finish(call, placed))
        if (call.scenario.retries or self.prepared[call.variant].control_scripts) and not self.plan.load:
            await finishing  # else the line does not wait for the score

    async def _place(self, call: PlannedCall) -> Placed | None:
        async with self._free_line:
            if not call.scenario.setup:
                await self.runner.wait_to_dial(self._route, self._no_more_dials)
            if self._no_more_dials.done():
                return None
            call = replace(call, usual_stops_ms=dict(self._experiments[call.scenario.name].usual_stops_ms))
            self.observer.on_dial(call)
            on_progress = partial(self.observer.on_progress, call)
            return await self.runner.place(call, self.prepared[call.variant], self._route, on_progress)

    async def _finish(self, call: PlannedCall, placed: Placed) -> None:
        """In a load run no call is placed again, since that would add to the load."""
        attempt = await self._score(call, placed)
        while attempt.result.decided_by != "cue_open" and (following := await self._place_again(attempt)):
            attempt = following
        batch = self._experiments[call.scenario.name].count_a_first_try()
        if attempt.result.decided_by == "cue_open" and not self.plan.load:
            self.log.hold(call.index, attempt.result)
            self._tasks.create_task(self._settle(attempt, batch))
        else:
            self._close(attempt)

    async def _settle(self, attempt: _Attempt, batch: asyncio.Future[None]) -> None:
        """For a cue with no outcome: first by what the other calls have shown, and then by more tries of its own."""
        experiment, tried = self._experiments[attempt.call.scenario.name], list[_Attempt]()
        await first_of(batch, self._route.stop)
        thresholded = self.prepared[attempt.call.variant].rules.thresholded
        async with experiment.turn():
            best = last = await self._judged_again(attempt)
            while is_placed_again(best.call, best.result, thresholded) and (following := await self._place_again(last)):
                experiment.count_a_redial()
                # The new try may have settled an earlier one.
                tried, last = [await self._judged_again(each) for each in (last, *tried)], following
                best = max([last, *tried], key=lambda each: weight_of(each.result, thresholded))
        if best is not last:
            self.observer.on_scored(last.result, is_final=False)
            best = best._replace(result=in_place_of(last.result, best.result, self._route.run_folder))
        self._close(best)

    async def _judged_again(self, attempt: _Attempt) -> _Attempt:
        call, experiment = attempt.call, self._experiments[attempt.call.scenario.name]
        pool, rules = experiment.pool(but=call.id), self.prepared[call.variant].rules
        if pool == attempt.pool or attempt.result.decided_by != "cue_open" or self._route.stop.done():
            return attempt
        result = await self.runner.score_again(attempt.result, attempt.placed, rules, self._route.run_folder, pool)
        experiment.add(result)
        return attempt._replace(result=result, pool=pool)

    async def _score(self, call: PlannedCall, placed: Placed) -> _Attempt:
        rules, folder = self.prepared[call.variant].rules, self._route.run_folder
        experiment = self._experiments[call.scenario.name]
        result = await self.runner.score(call, placed, rules, folder, pool := experiment.pool())
        experiment.add(result)
        if not self.plan.load and (control := control_for(call, result)) and (repeated := await self._place(control)):
            result = with_control(result, control, await self.runner.score(control, repeated, rules, folder), folder)
        return _Attempt(call, placed, result, pool)

    async def _place_again(self, attempt: _Attempt) -> _Attempt | None:
        call, result = attempt.call, attempt.result
        thresholded = self.prepared[call.variant].rules.thresholded
        if self.plan.load or self._route.stop.done() or not is_placed_again(call, result, thresholded):
            return None
        self.observer.on_scored(result, is_final=False)
        keep_attempt(result, self._route.run_folder)
        self.log.hold(call.index, result)
        call = next_attempt(self.plan, call.index, result, self._experiments[call.scenario.name].pool())
        placed = await self._place(call)
        if placed is None:
            let_stand(result, self._route.run_folder)
            return None
        return await self._score(call, placed)

    def _close(self, attempt: _Attempt) -> None:
        self.observer.on_scored(attempt.result, is_final=True)
        self._tasks.create_task(self._put_away(attempt.call.index, attempt.result))

    async def _put_away(self, index: int, result: CallResult) -> None:
        if self.deliver:
            await self.deliver(result)
        if not self.plan.keeps_all_audio:
            drop_audio_if_clean(result, self._route.run_folder)
        self.log.add(index, result)
