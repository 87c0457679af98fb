"""A whole run in this process, with no database."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import structlog

from simulator.collector.server import serving
from simulator.processes import ChildDied
from simulator.runs.execute import disk
from simulator.runs.execute.audio_keeper import AudioKeeper, delete_audio
from simulator.runs.execute.folder_store import Deliver, FolderStore
from simulator.runs.execute.lifecycle import CallLifecycle, RunObserver
from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.render_queue import RenderQueue
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.plan.rounds import add_a_round
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import prepare_folder, refusing_if_unwritable
from simulator.runs.results.journal import Journal
from simulator.runs.results.result import MAX_CALLS_IN_DOCUMENT, CallResult, RunResult
from simulator.runs.results.window_files import write_window_files
from simulator.spec.errors import InputError
from simulator.spec.targets import Target
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, first_of, unless_stopped

log = structlog.get_logger(__name__)

_SHORTEST_CYCLE_S = 1  # in a load run, or an agent that refuses calls would get thousands more
_LOOKS_AT_THE_DISK_EVERY_S = 0.5
_RESULT_BYTES_FOR_A_CALL = 30_000


async def run_locally(
    plan: Plan,
    target: Target,
    folder: Path,
    runner: Runner,
    stop: asyncio.Future[Ending],
    observer: RunObserver,
    deliver: Deliver | None = None,
    baseline: RunResult | None = None,
    others: Sequence[Target] = (),
) -> RunResult:
    """When `stop` gets a result, every live call is hung up, and what was recorded is kept.

    `others` are an experiment's targets after its first.
    """
    targets = [target, *others]
    async with AsyncExitStack() as stack:
        for address in dict.fromkeys(each.collector for each in targets if each.collector):
            await stack.enter_async_context(serving(runner.collector, address))
        stack.push_async_callback((rendering := RenderQueue(plan, runner, observer)).close)
        return await _run(plan, targets, folder, runner, rendering, stop, observer, deliver, baseline)


async def _run(
    plan: Plan,
    targets: Sequence[Target],
    folder: Path,
    runner: Runner,
    rendering: RenderQueue,
    stop: asyncio.Future[Ending],
    observer: RunObserver,
    deliver: Deliver | None,
    baseline: RunResult | None,
) -> RunResult:
    warnings: list[str] = []

    async def prepare_the_round() -> bool:
        """Returns False if the run was stopped meanwhile."""
        try:
            await unless_stopped(partial(rendering.begin, targets[plan.target_place]), stop)
        except CallFailed:
            return False
        return True

    if not await prepare_the_round():
        return conclude(plan, [], cancelled=True)

    def on_held_back(calls: int) -> None:
        held_back = "ringtest held calls back"
        if not any(each.startswith(held_back) for each in warnings):
            warnings.append(f"{held_back} when {calls} were up, since this machine could then measure no more at once.")
            observer.on_warning(warnings[-1])

    prepare_folder(folder, plan.id)
    with refusing_if_unwritable(folder):
        journal = Journal(plan, folder)
    with closing(journal):
        halt: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        pacings = [TargetPacing.to(each, folder, halt) for each in targets]
        pacings = [replace(each, on_held_back=on_held_back, is_load_run=plan.load is not None) for each in pacings]
        audio = AudioKeeper(plan, baseline)
        store = FolderStore(plan, runner, pacings[plan.target_place], journal, deliver, audio)
        lines = _LocalSlots(plan, rendering, CallLifecycle(plan, runner, store, observer), store)
        most_calls = plan.experiment.budget if plan.experiment else min(plan.size, MAX_CALLS_IN_DOCUMENT)
        with disk.reserved_space(folder, _RESULT_BYTES_FOR_A_CALL * (10 + most_calls)):
            await lines.dial_all(plan.calls_at_once(store.pacing.target), plan.order(), stop)
            while plan.experiment and not (halt.done() or stop.done()):
                if rendering.failure:  # a search could reach a verdict without that call
                    store.give_up(f"A call could not be made ready: {rendering.failure.rstrip('.')}.")
                    break
                first, ended = plan.size, journal.read()
                if not _goes_on(plan, ended, store):
                    break
                observer.on_round(conclude(plan, ended))
                store.pacing = pacings[plan.target_place]
                try:
                    if await prepare_the_round():
                        indexes = iter(range(first, plan.size))
                        await lines.dial_all(plan.calls_at_once(store.pacing.target), indexes, stop)
                except (InputError, ChildDied) as error:
                    store.give_up(f"The next calls could not be made ready: {str(error).rstrip('.')}.")
        await rendering.close()
        calls, warnings = journal.read(), [*rendering.warnings, *warnings]
        result = conclude(plan, calls, cancelled=stop.done(), error=store.error, warnings=warnings, baseline=baseline)
        for call in (dropped := audio.left_to_drop(result)):
            call.recording = None
        try:
            write_window_files(plan, result, folder)
            result.save(folder)
        except OSError as error:
            result.add_error(f"The result could not be written to {folder}: {error.strerror}.")
        else:
            journal.delete_after(result)
            for call in dropped:
                delete_audio(folder, call)
    return result


def _goes_on(plan: Plan, ended: Sequence[CallResult], store: FolderStore) -> bool:
    try:
        return add_a_round(plan, ended)
    except Exception as error:  # what the earlier rounds found is still worth a result
        log.error("the next calls cannot be planned", run_id=plan.id, exc_info=error)
        store.give_up("The next calls could not be planned, because of a fault in ringtest.")
        return False


class _LocalSlots:
    """One slot for each concurrent call. They share one queue, and each dials again as soon as its call ends."""

    def __init__(self, plan: Plan, rendering: RenderQueue, lifecycle: CallLifecycle, store: FolderStore) -> None:
        self._plan, self._rendering, self._lifecycle, self._store = plan, rendering, lifecycle, store
        self._fresh: Iterator[PlannedCall] = iter(())
        self._unsettled = 0

    async def dial_all(self, lines: int, indexes: Iterator[int], cancel: asyncio.Future[Ending]) -> None:
        load, store, self._fresh = self._plan.load, self._store, map(self._plan.call, indexes)
        watching = asyncio.create_task(self._watch(cancel))
        over = asyncio.create_task(first_of(store.stop, timeout_s=load.ramp_s + load.duration_s if load else None))
        store.no_more_dials = over
        try:
            async with asyncio.TaskGroup() as self._tasks:
                for line in range(lines):
                    self._tasks.create_task(self._keep_dialling(load.ramp_s * line / lines if load else 0))
            await store.end_the_rest()
        finally:
            watching.cancel()
            over.cancel()

    async def _watch(self, cancel: asyncio.Future[Ending]) -> None:
        while not cancel.done():
            await first_of(cancel, timeout_s=_LOOKS_AT_THE_DISK_EVERY_S)
            self._store.stop_if_the_disk_is_full()
        if not self._store.stop.done():
            self._store.stop.set_result(cancel.result())

    async def _keep_dialling(self, first_in_s: float) -> None:
        clock, over = asyncio.get_running_loop().time, self._store.no_more_dials
        next_at = clock() + first_in_s
        while True:
            if self._plan.load and next_at > clock():
                await first_of(over, timeout_s=next_at - clock())
            if (call := await self._next_call()) is None:
                return
            self._unsettled += 1
            if not (ready := self._rendering.of(call.variant)).done():
                await first_of(ready, over)
            if not ready.done():
                return
            next_at, is_free = clock() + _SHORTEST_CYCLE_S, asyncio.Event()
            self._tasks.create_task(self._run_attempt(call, ready.result(), is_free))
            await is_free.wait()

    async def _next_call(self) -> PlannedCall | None:
        store = self._store
        while not (store.no_more_dials.done() or store.stop.done()):
            if store.to_be_placed_again:
                return store.to_be_placed_again.popleft()
            if (call := next(self._fresh, None)) or not self._unsettled:
                return call
            await first_of(store.next_change(), store.no_more_dials)
        return None

    async def _run_attempt(self, call: PlannedCall, prepared: Prepared, is_free: asyncio.Event) -> None:
        async def free_line() -> None:
            is_free.set()

        await self._lifecycle.run_attempt(call, prepared, free_line)
        self._unsettled -= 1
        if not self._unsettled:
            self._store.notify_change()
