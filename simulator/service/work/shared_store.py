"""Keeps a run's calls where every worker finds them. After a crash any of it may run a second time, except the dial."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog
from tenacity import retry, retry_if_exception_type, wait_exponential

from simulator.audio.codecs import g711
from simulator.runs.execute.cue_pool import CuePool, Tally
from simulator.runs.execute.lifecycle import Dial, State
from simulator.runs.execute.pacing import DialPacer, Readiness, TargetPacing, log_held_back
from simulator.runs.execute.redial import ATTEMPT_FILE
from simulator.runs.execute.runner import PlacedCall
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Finding
from simulator.scoring.rules.cues.record import MOST_POOLED
from simulator.service import disk
from simulator.service.store import calls, runs, workers
from simulator.service.store.database import Database
from simulator.service.work.call_slots import CallSlots
from simulator.spec.targets import Target
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import first_of

log = structlog.get_logger(__name__)

CRASHED = Ending("worker_lost", "The worker died during this call. It was not dialled again.")

_SENDS_AUDIO_EVERY_S = 2
_LOOKS_AT_THE_TALLY_EVERY_S = 0.5


class HandedOver(Exception):
    """The worker is stopping, and another will go on with the call."""


class SharedPacer(DialPacer):
    """Spaces dials across all workers, by the database's clock."""

    def __init__(self, database: Database, rates: dict[str, float | None]) -> None:
        self._database = database
        self._rates = {name: rate for name, rate in rates.items() if rate}

    async def wait(self, stop: asyncio.Future[Ending]) -> None:
        for name, rate in self._rates.items():
            if not stop.done() and (wait_s := await self._database.write_retrying(workers.take_turn, name, 1 / rate)):
                await asyncio.wait([stop], timeout=wait_s)


class SharedStore:
    def __init__(self, plan: Plan, target: Target | None, lines: CallSlots) -> None:
        """With no target, it can only end the calls that were dialled."""
        self._plan, self._target, self._lines = plan, target, lines
        self._context, self._database = lines.context, lines.context.database
        self._lease, self._spool = lines.lease, lines.spool
        self.folder = self._spool.run_folder(plan.id)
        self.stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self.unscored: set[int] = set()  # the indexes of those that were dialled here
        self._readiness = Readiness(target.ready_timeout if target else 0)
        self._uploaded: dict[int, dict[Path, int]] = defaultdict(dict)  # by the call's index
        self._indexes: dict[tuple[str, int], Sequence[int]] = {}  # by `pooled_with`

    async def place(self, call: PlannedCall, dial: Dial) -> PlacedCall | None:
        """Everything slow comes before the claim, so that a crash in it costs no call."""
        assert self._target
        if not self._plan.experiment:
            self._context.metrics.open_series(self._plan.target, call.scenario.name)
        ends = (self.stop, self._lines.draining)
        async with self._lines.turns.take(call.owner, *ends):
            await self._lines.runner.wait_for_room(self._target, log_held_back, *ends)
            if not call.scenario.setup:
                await first_of(pacing := asyncio.create_task(self._pacer("turn").wait(self.stop)), *ends)
                pacing.cancel()
            while not (self._lease.is_held or any(end.done() for end in ends)):
                await asyncio.sleep(0.1)
            if any(end.done() for end in ends):
                return None
            worker = self._lease.worker_id
            if call.control_of is None and not await self._database.write_retrying(calls.claim, call, worker):
                return None
            placed = await self._dial(call, self._target, dial)
        self.unscored.add(call.index)
        await self._halt_if_lease_lost()
        with suppress(OSError):  # so that another worker can score it, should this one die
            await asyncio.to_thread(self._spool.store, call.run_id, call.id, self._uploaded[call.index])
        return placed

    async def recovered(self, call: PlannedCall) -> PlacedCall:
        """What a dead worker left of the call. One that held a secret can be scored only where it was placed."""
        await self._with_storage(call, partial(self._spool.fetch, call.run_id, call.id, self._uploaded[call.index]))
        with suppress(OSError, ValueError):
            tape = Tape.load(self.folder / call.path)
            if not (tape.is_masked or self._target is None or self._target.secret_values):
                return PlacedCall(tape)
        log.warning("call found cut", run_id=call.run_id, call_id=call.id)
        return PlacedCall(Tape(rate=g711.RATE, ending=CRASHED))

    async def attempts(self, call: PlannedCall) -> list[CallResult]:
        if (best := await self._database.read_retrying(calls.result_so_far, call)) is None:
            return []
        found = []
        for each in (self._plan.call(call.index, attempt) for attempt in range(1, call.attempt + 1)):
            await self._with_storage(call, partial(self._spool.fetch, call.run_id, each.id, self._uploaded[call.index]))
            with suppress(OSError, ValueError):  # it has not been scored
                file = self.folder / each.path / ATTEMPT_FILE
                found.append(best if best.id == each.id else CallResult.model_validate_json(file.read_bytes()))
        return found

    async def keep(self, call: PlannedCall, result: CallResult, attempts: Sequence[CallResult], state: State) -> None:
        await self._halt_if_lease_lost()
        ids, uploaded = {call.id, *(each.id for each in attempts)}, self._uploaded[call.index]
        for call_id in ids:
            if not await self._with_storage(call, partial(self._spool.store, call.run_id, call_id, uploaded)):
                result, state = _unstored(result), "ended"
                break
        self.unscored.discard(call.index)
        if state != "open":  # before the row changes, since another line may then fetch them
            del self._uploaded[call.index]
            for call_id in ids:
                with suppress(OSError):
                    await asyncio.to_thread(self._spool.release, call.run_id, call_id)
        backends, worker = () if self._plan.experiment else self._context.config.backends, self._lease.worker_id
        if await self._database.write_retrying(calls.keep, call, worker, result, state, backends) and state != "open":
            event = "call ended" if state == "ended" else "call to be placed again"
            log.info(event, run_id=call.run_id, call_id=result.id, verdict=result.verdict, end_reason=result.end_reason)
            if state == "ended":
                self._context.metrics.count_call(self._plan.target, result)
        self._context.notifier.notify()
        if state == "ended" and len(attempts) > 1:
            with suppress(OSError):
                await asyncio.to_thread(self._spool.delete, call.run_id, result.id, ATTEMPT_FILE)

    async def cue_pool(self, call: PlannedCall) -> CuePool:
        cue_pool = CuePool()
        if call.scenario.has_cues:
            indexes = self._indexes_of(call)
            latest = await self._database.read_retrying(calls.latest_among, call.run_id, indexes, MOST_POOLED)
            for each in reversed(latest):
                cue_pool.add(each)
        return cue_pool

    async def tally(self, call: PlannedCall, until: Callable[[Tally], bool] = bool) -> Tally:
        while True:
            now = await self._database.read_retrying(calls.tally, call.run_id, self._indexes_of(call))
            if until(now) or self.stop.done():
                return now
            if self._lines.draining.done():
                raise HandedOver
            await first_of(self.stop, self._lines.draining, timeout_s=_LOOKS_AT_THE_TALLY_EVERY_S)

    def _indexes_of(self, call: PlannedCall) -> Sequence[int]:
        plan, pool = self._plan, call.pooled_with
        if pool not in self._indexes:
            self._indexes[pool] = (
                [index for index in range(plan.size) if plan.call(index).pooled_with == pool]
                if plan.experiment
                else plan.indexes_of(call.scenario)
            )
        return self._indexes[pool]

    def _pacer(self, stage: str) -> SharedPacer:
        rates = {f"{stage} of run {self._plan.id}": self._plan.options.rate}
        rates[f"{stage} to {self._plan.target}"] = self._target.calls_per_second if self._target else None
        return SharedPacer(self._database, rates)

    async def _dial(self, call: PlannedCall, target: Target, dial: Dial) -> PlacedCall:
        with self._lines.in_use(self.stop) as stop:
            sending = asyncio.create_task(self._send_audio_so_far(call, stop))
            # Paced once more, since the claims that an outage held up all come through together.
            pacing = TargetPacing(target, self.folder, stop, self._pacer("dial"), self._readiness)
            if timeout_s := target.ready_timeout / 1000:
                left_s = await self._database.read_retrying(runs.seconds_of_readiness, call.run_id, timeout_s)
                self._readiness.end_within(left_s)
            if not call.scenario.setup:
                await pacing.pacer.wait(stop)
            if ending := self._lines.trouble or (stop.result() if stop.done() else None):
                placed = PlacedCall(Tape(rate=g711.RATE, ending=ending))
            else:
                log.info("dialling", run_id=call.run_id, call_id=call.id, scenario=call.scenario.name)
                with self._context.metrics.live_calls.track_inprogress():
                    placed = await dial(pacing)
        await sending
        return placed

    async def _send_audio_so_far(self, call: PlannedCall, stop: asyncio.Future[Ending]) -> None:
        sent = 0
        while not self._spool.is_the_storage and not (await asyncio.wait([stop], timeout=_SENDS_AUDIO_EVERY_S))[0]:
            with suppress(OSError):
                sent = await asyncio.to_thread(self._spool.send_audio_so_far, call, sent)

    async def _halt_if_lease_lost(self) -> None:
        """The call is another worker's now, and this process is on its way out."""
        if self._lease.is_forfeit.is_set():
            await asyncio.Event().wait()

    @retry(retry=retry_if_exception_type(OSError), wait=wait_exponential(2, max=30))
    async def _with_storage(self, call: PlannedCall, work: Callable[[], None]) -> bool:
        """Waits out an outage. Returns False if a disk is full."""
        try:
            await asyncio.to_thread(work)
        except OSError as error:
            if self._context.disk.is_full():
                return False
            log.error("the storage fails", run_id=call.run_id, call_id=call.id, error=error.strerror)
            raise
        return True


def _unstored(result: CallResult) -> CallResult:
    finding = Finding(blame="simulator", at_ms=result.duration_ms, message=f"The recording is lost. {disk.FULL}")
    verdict = "fail" if result.verdict == "fail" else "error"
    lost = {"verdict": verdict, "recording": None, "saved_scenario": None, "findings": [*result.findings, finding]}
    return result.model_copy(update=lost)
