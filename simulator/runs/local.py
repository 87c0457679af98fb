"""A whole run in this process, with no database."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from simulator.caller.tape import Ending
from simulator.runs.conclude import conclude
from simulator.runs.control import control_for, with_control
from simulator.runs.plan import Plan, PlannedCall
from simulator.runs.result import CallResult, RunResult, prepare_folder
from simulator.runs.route import Route
from simulator.runs.runner import Placed, Runner, is_placed_again, keep_attempt
from simulator.spec.targets import Target
from simulator.transports.base import first_of


class RunObserver:
    """Is told how a run goes, and by default does nothing about it."""

    def on_dial(self, call: PlannedCall) -> None:
        pass

    def on_progress(self, call: PlannedCall, step: int | None) -> None:
        pass

    def on_scored(self, result: CallResult, *, is_final: bool) -> None:
        pass


async def run_locally(
    plan: Plan,
    target: Target,
    folder: Path,
    runner: Runner,
    stop: asyncio.Future[Ending],
    observer: RunObserver,
    deliver: Callable[[CallResult], Coroutine[Any, Any, None]] | None = None,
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
    route = Route.to(target, folder, stop)
    waiting = iter(range(plan.size))
    results: dict[int, CallResult] = {}

    async def finish(call: PlannedCall, placed: Placed) -> bool:
        """Returns whether the call is to be placed again."""
        rules = prepared[call.variant].rules
        result = await runner.score(call, placed, rules, folder)
        if (control := control_for(call, result)) and (repeated := await place(control)):
            result = with_control(result, control, await runner.score(control, repeated, rules, folder), folder)
        results[call.index] = result
        again = is_placed_again(call, result, rules.thresholded) and not stop.done()
        observer.on_scored(result, is_final=not again)
        if again:
            keep_attempt(result, folder)
        elif deliver:
            tasks.create_task(deliver(result))
        return again

    async def place(call: PlannedCall) -> Placed | None:
        if not call.scenario.setup:
            await route.pacer.wait(stop)
        if stop.done():
            return None
        observer.on_dial(call)
        return await runner.place(call, prepared[call.variant], route, partial(observer.on_progress, call))

    async def dial(call: PlannedCall) -> None:
        if (placed := await place(call)) is None:
            return
        finishing = tasks.create_task(finish(call, placed))
        may_be_followed = call.attempt <= call.scenario.retries or prepared[call.variant].control_scripts
        if may_be_followed and await finishing:  # else the line does not wait for the score
            await dial(plan.call(call.index, call.attempt + 1))

    async def keep_dialling() -> None:
        while not stop.done() and (index := next(waiting, None)) is not None:
            await dial(plan.call(index))

    async with asyncio.TaskGroup() as tasks:
        for _ in range(min(plan.options.concurrency, target.max_calls or plan.size, plan.size)):
            tasks.create_task(keep_dialling())
    calls = [results[index] for index in sorted(results)]
    warnings = [warning for each in prepared for warning in each.warnings]
    result = conclude(plan, calls, cancelled=stop.done(), warnings=warnings, baseline=baseline)
    result.save(folder)
    return result
