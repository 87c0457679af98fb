"""Keeps the calls of a run that has no database: in its folder, and what is still open in memory."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from simulator.runs.execute import disk
from simulator.runs.execute.audio_keeper import AudioKeeper, delete_audio
from simulator.runs.execute.cue_pool import CuePool, Tally
from simulator.runs.execute.lifecycle import Dial, State
from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.runner import PlacedCall, Runner
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.journal import Journal
from simulator.runs.results.result import CallResult
from simulator.tape.tape import Ending
from simulator.transports.base import first_of

Deliver = Callable[[CallResult], Coroutine[Any, Any, None]]


class _UnendedCall(NamedTuple):
    result: CallResult
    attempts: list[CallResult]
    progress: tuple[State, int]  # with the attempt's number


class FolderStore:
    def __init__(
        self,
        plan: Plan,
        runner: Runner,
        pacing: TargetPacing,
        journal: Journal,
        deliver: Deliver | None,
        audio: AudioKeeper,
    ) -> None:
        self.folder, self.stop = pacing.run_folder, pacing.stop
        self.no_more_dials: asyncio.Future[Any] = pacing.stop
        self.error: str | None = None
        self.to_be_placed_again: deque[PlannedCall] = deque()
        self.pacing = pacing  # an experiment may turn to another target between its rounds
        self._plan, self._runner, self._journal, self._deliver = plan, runner, journal, deliver
        self._audio = audio
        self._unended: dict[int, _UnendedCall] = {}  # by index
        self._cue_pools: dict[tuple[str, int], CuePool] = defaultdict(CuePool)
        self._scored: dict[str, Counter[tuple[str, int]]] = defaultdict(Counter)  # by scenario
        self._finishing: dict[int, asyncio.Task[None]] = {}
        self._change: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def place(self, call: PlannedCall, dial: Dial) -> PlacedCall | None:
        if not call.scenario.setup:
            await self._runner.wait_to_dial(self.pacing, self.no_more_dials)
        self.stop_if_the_disk_is_full()
        if self.no_more_dials.done() or self.stop.done():
            return None
        try:
            if not call.control_of:
                self._journal.note_a_dial(call)
        except OSError as error:
            self.give_up(f"Nothing more can be written to {self.folder}: {error.strerror}.")
            return None
        return await dial(self.pacing)

    def stop_if_the_disk_is_full(self) -> None:
        with suppress(OSError):  # the next write names the cause
            if disk.free_bytes([self.folder]) < disk.LEAST_FREE_BYTES:
                self.give_up(disk.FULL)

    async def attempts(self, call: PlannedCall) -> list[CallResult]:
        return self._unended[call.index].attempts if call.index in self._unended else []

    async def keep(self, call: PlannedCall, result: CallResult, attempts: Sequence[CallResult], state: State) -> None:
        name = call.scenario.name
        if before := self._unended.get(call.index):
            self._scored[name][before.progress] -= 1
        self._scored[name][state, call.attempt] += 1
        self._unended[call.index] = _UnendedCall(result, list(attempts), (state, call.attempt))
        for each in attempts:
            self._cue_pools[call.pooled_with].add(each)
        self._journal.keep(call.index, result)
        if state == "again":
            self.to_be_placed_again.append(self._plan.call(call.index, call.attempt + 1))
        self.notify_change()
        if state == "ended":
            self._end(call.index)

    async def end_the_rest(self) -> None:
        """Ends the calls that were waiting for a redial when the run stopped, then waits for the deliveries."""
        for index in list(self._unended):
            self._end(index)
        await asyncio.gather(*self._finishing.values())

    async def cue_pool(self, call: PlannedCall) -> CuePool:
        return self._cue_pools[call.pooled_with]

    async def tally(self, call: PlannedCall, until: Callable[[Tally], bool] = bool) -> Tally:
        name = call.scenario.name
        while True:
            if until(now := Tally.of(self._plan.terms[name].planned_calls, self._scored[name])) or self.stop.done():
                return now
            await first_of(self._change, self.stop)

    def next_change(self) -> asyncio.Future[None]:
        return self._change

    def notify_change(self) -> None:
        self._change.set_result(None)
        self._change = asyncio.get_running_loop().create_future()

    def _end(self, index: int) -> None:
        result = self._unended.pop(index).result
        self._journal.list_as_finished(result)
        self._finishing[index] = asyncio.create_task(self._finish(index, result))

    async def _finish(self, index: int, result: CallResult) -> None:
        if self._deliver:
            await self._deliver(result)
        drops_audio = self._audio.may_drop(result)
        if drops_audio:
            result.recording = None
        if drops_audio or result.deliveries:
            self._journal.keep(index, result)
        if drops_audio:  # last, so that a crash leaves no result that names a missing file
            delete_audio(self.folder, result)
        del self._finishing[index]

    def give_up(self, why: str) -> None:
        if not self.stop.done():
            self.error = f"{why} The run was stopped."
            self.stop.set_result(Ending("simulator_error", why))
