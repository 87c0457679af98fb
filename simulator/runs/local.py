"""A whole run in this process, with no database."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from simulator.caller.tape import Ending, Tape
from simulator.runs.conclude import conclude
from simulator.runs.plan import Plan, PlannedCall
from simulator.runs.result import CallResult, RunResult, set_aside_earlier_result
from simulator.runs.runner import DialPacer, Runner
from simulator.spec.errors import InputError
from simulator.spec.target import Target
from simulator.transports.base import first_of


class RunObserver(Protocol):
    def on_dial(self, call: PlannedCall) -> None: ...

    def on_progress(self, call: PlannedCall, step: int | None) -> None: ...

    def on_scored(self, result: CallResult) -> None: ...


async def run_locally(
    plan: Plan,
    target: Target,
    folder: Path,
    runner: Runner,
    stop: asyncio.Future[Ending],
    observer: RunObserver,
    deliver: Callable[[CallResult], Awaitable[None]] | None = None,
) -> RunResult:
    """When `stop` gets a result, every live call is hung up, and what was recorded is kept."""
    rendering = asyncio.gather(*(runner.render(scenario, target) for scenario in plan.scenarios))
    await first_of(rendering, stop)
    if not rendering.done():
        rendering.cancel()
        await asyncio.gather(rendering, return_exceptions=True)
        return conclude(plan, [], cancelled=True)
    scripts = {scenario.name: script for scenario, script in zip(plan.scenarios, rendering.result(), strict=True)}
    _prepare_folder(folder, plan.id)
    pacer = DialPacer(target.calls_per_second)
    waiting = iter(range(plan.size))
    results: dict[int, CallResult] = {}

    async def finish(call: PlannedCall, tape: Tape) -> None:
        results[call.index] = await runner.score(call, tape, folder)
        observer.on_scored(results[call.index])
        if deliver:
            await deliver(results[call.index])

    async def keep_dialling() -> None:
        for call in map(plan.call, waiting):
            await pacer.wait(stop)
            if stop.done():
                return
            observer.on_dial(call)
            script = scripts[call.scenario.name]
            tape = await runner.place(call, script, target, folder, stop, partial(observer.on_progress, call))
            tasks.create_task(finish(call, tape))

    async with asyncio.TaskGroup() as tasks:
        for _ in range(min(plan.options.concurrency, target.max_calls or plan.size, plan.size)):
            tasks.create_task(keep_dialling())
    result = conclude(plan, [results[index] for index in sorted(results)], cancelled=stop.done())
    result.save(folder)
    return result


def _prepare_folder(folder: Path, run_id: str) -> None:
    try:
        (folder / "calls").mkdir(parents=True, exist_ok=True)
        set_aside_earlier_result(folder, run_id)
    except OSError as error:
        raise InputError(
            f"cannot write results to {folder}: {error.strerror}. Choose another folder with --out."
        ) from None
