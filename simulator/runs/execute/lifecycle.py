"""The life of a call, for `ringtest run` and for the service alike.

    dial → score → control → open: wait for the other calls → again: back to the queue
                                                            → ended: sent to the backends

One attempt runs at a time, and all that the next one needs is in the store. So any line of any worker
can dial it, and another worker can go on from the last step that was stored.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

from simulator.analysis.options import AnalysisOptions
from simulator.runs.execute.control import control_for, with_control
from simulator.runs.execute.cue_pool import CuePool, Tally
from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.redial import as_next_attempt, best_of, is_placed_again, write_attempts
from simulator.runs.execute.runner import PlacedCall, Runner
from simulator.runs.execute.unscored import CANCELLED_BEFORE_SCORING, unscored
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.result import CallResult, RunResult, Wait
from simulator.scoring.rules.cues.record import Pool
from simulator.scoring.score import HELD_TO_THE_END
from simulator.tape.tape import Ending
from simulator.transports.base import first_of

State = Literal["open", "again", "ended"]
Attempts = Sequence[CallResult]  # of one call, in order
FreeLine = Callable[[], Awaitable[None]]
Dial = Callable[[TargetPacing], Awaitable[PlacedCall]]

SCORING_AFTER_A_CANCEL_S = 5


class CallStore(Protocol):
    """Where one run keeps its calls: a folder, or the service's database and storage."""

    folder: Path
    stop: asyncio.Future[Ending]

    async def place(self, call: PlannedCall, dial: Dial) -> PlacedCall | None:
        """Waits for the target's pace, puts the call on record, and only then dials. None if it may not."""

    async def attempts(self, call: PlannedCall) -> list[CallResult]:
        """The call's scored attempts so far, in order, with their files in `folder`."""

    async def keep(self, call: PlannedCall, result: CallResult, attempts: Attempts, state: State) -> None:
        """Stores the call's best result so far. If the state is "ended", it is also delivered."""

    async def cue_pool(self, call: PlannedCall) -> CuePool: ...

    async def tally(self, call: PlannedCall, until: Callable[[Tally], bool] = bool) -> Tally:
        """Counts the calls of its scenario. It first waits for `until` to hold, or for the run to stop."""


class RunObserver:
    """Callbacks for a run's progress. By default they do nothing."""

    def on_accepted(self, run: RunResult, url: str) -> None:
        """Only for a run that is sent to a service."""

    def on_round(self, so_far: RunResult) -> None:
        """Between the rounds of an experiment."""

    def on_rendering(self, done: int, total: int) -> None:
        """Counts the lines that were not in the cache. An experiment counts each round's anew."""

    def on_waiting(self, wait: Wait | None) -> None:
        """Only for a run that is sent to a service."""

    def on_dial(self, call: PlannedCall) -> None:
        pass

    def on_progress(self, call: PlannedCall, step: int | None) -> None:
        pass

    def on_scored(self, result: CallResult, *, is_final: bool) -> None:
        pass

    def on_warning(self, warning: str) -> None:
        pass


class CallLifecycle:
    """Takes one run's calls through their steps. A load run has no controls or redials, which would add load."""

    def __init__(self, plan: Plan, runner: Runner, store: CallStore, observer: RunObserver) -> None:
        self._plan, self._runner, self._store, self._observer = plan, runner, store, observer
        self._settling: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by scenario

    async def run_attempt(self, call: PlannedCall, prepared: Prepared, free_line: FreeLine) -> None:
        """The line is freed as soon as the call ends, unless a control may have to follow."""
        earlier, analysis = await self._store.attempts(call), prepared.analysis
        if earlier:
            call = as_next_attempt(call, earlier[-1], (await self._cue_pool(call, earlier)).records())
        placed = await self._place(call, prepared)
        if placed is None or self._plan.load or not prepared.control_scripts:
            await free_line()
            if placed:
                await self.judge(call, placed, analysis, earlier)
            return
        result, pool = await self._score(call, placed, analysis, earlier)
        if (control := control_for(call, result)) and (repeated := await self._place(control, prepared)):
            scored = await self._score_unless_cancelled(control, repeated, analysis, ())
            result = with_control(result, control, scored, self._store.folder)
        await free_line()
        await self.settle(call, analysis, [*earlier, result], pool)

    async def judge(self, call: PlannedCall, placed: PlacedCall, analysis: AnalysisOptions, earlier: Attempts) -> None:
        result, pool = await self._score(call, placed, analysis, earlier)
        await self.settle(call, analysis, [*earlier, result], pool)

    async def settle(
        self, call: PlannedCall, analysis: AnalysisOptions, attempts: Attempts, pool: Pool | None = None
    ) -> None:
        """Ends or redials the call. An open cue first waits for other calls. The last attempt was judged by `pool`."""
        has_waited = any(each.decided_by == "cue_open" for each in attempts[:-1])  # and keeps its turn
        if self._plan.load or self._plan.experiment or has_waited or attempts[-1].decided_by != "cue_open":
            await self._decide(call, analysis, attempts, pool)
            return
        await self._keep(call, analysis, attempts, "open")
        since = await self._store.tally(call)
        async with self._settling[call.scenario.name]:
            await self._store.tally(call, lambda now: now.allows_a_redial(since))
            await self._decide(call, analysis, attempts, pool)

    async def _place(self, call: PlannedCall, prepared: Prepared) -> PlacedCall | None:
        async def dial(pacing: TargetPacing) -> PlacedCall:
            self._observer.on_dial(call)
            return await self._runner.place(call, prepared, pacing, partial(self._observer.on_progress, call))

        call = replace(call, usual_stops_ms=dict((await self._store.cue_pool(call)).usual_stops_ms))
        return await self._store.place(call, dial)

    async def _cue_pool(self, call: PlannedCall, own: Attempts) -> CuePool:
        cue_pool = await self._store.cue_pool(call)
        for each in own:
            cue_pool.add(each)
        return cue_pool

    async def _score(
        self, call: PlannedCall, placed: PlacedCall, analysis: AnalysisOptions, earlier: Attempts
    ) -> tuple[CallResult, Pool]:
        pool = (await self._cue_pool(call, earlier)).records()
        return await self._score_unless_cancelled(call, placed, analysis, pool), pool

    async def _score_unless_cancelled(
        self, call: PlannedCall, placed: PlacedCall, analysis: AnalysisOptions, pool: Pool
    ) -> CallResult:
        """A cut call is always scored, since that is quick. So is an encrypted one, or its audio would be lost."""
        scoring = asyncio.create_task(self._runner.score(call, placed, analysis, self._store.folder, pool))
        try:
            await first_of(scoring, self._store.stop)
            if not scoring.done() and not placed.audio_key and placed.tape.ending.reason in HELD_TO_THE_END:
                await first_of(scoring, timeout_s=SCORING_AFTER_A_CANCEL_S)
                if not scoring.done():
                    return placed.result(call, unscored(placed.tape, CANCELLED_BEFORE_SCORING), self._store.folder)
            return await scoring
        finally:
            scoring.cancel()

    async def _judged_again(
        self, call: PlannedCall, analysis: AnalysisOptions, attempts: Attempts, pool_of_last: Pool | None
    ) -> list[CallResult]:
        """A new try, of this call or of another, may settle an earlier one."""
        judged = list(attempts)
        if self._plan.load or all(each.decided_by != "cue_open" for each in attempts):
            return judged
        cue_pool = await self._cue_pool(call, attempts)
        for place, each in reversed(list(enumerate(attempts))):
            pool = cue_pool.records(but=each.id)
            has_evidence = each is not attempts[-1] or pool != pool_of_last
            if each.decided_by == "cue_open" and has_evidence and not self._store.stop.done():
                judged[place] = await self._runner.score_again(call, each, analysis, self._store.folder, pool)
                cue_pool.add(judged[place])
        return judged

    async def _decide(
        self, call: PlannedCall, analysis: AnalysisOptions, attempts: Attempts, pool: Pool | None
    ) -> None:
        attempts = await self._judged_again(call, analysis, attempts, pool)
        best, last = best_of(attempts, analysis.thresholded), attempts[-1]
        is_wanted = all(is_placed_again(call, each, analysis.thresholded) for each in (best, last))
        again = is_wanted and not (self._plan.load or self._store.stop.done())
        self._observer.on_scored(last if again else best, is_final=not again)
        await self._keep(call, analysis, attempts, "again" if again else "ended")

    async def _keep(self, call: PlannedCall, analysis: AnalysisOptions, attempts: Attempts, state: State) -> None:
        best = best_of(attempts, analysis.thresholded)
        write_attempts(attempts, best, self._store.folder)
        await self._store.keep(call, best, attempts, state)
