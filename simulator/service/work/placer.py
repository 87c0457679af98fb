"""Places, scores and stores single calls. After a crash any of it may run a second time, except the dial."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

import structlog

from simulator.audio import g711
from simulator.caller.tape import Ending, Tape
from simulator.processes import ChildDied
from simulator.runs.control import control_for, with_control
from simulator.runs.plan import PlannedCall
from simulator.runs.redial import is_placed_again, keep_attempt, next_attempt
from simulator.runs.result import CallResult
from simulator.runs.route import Route, log_held_back
from simulator.runs.runner import Placed, Runner
from simulator.scoring.cues.record import MOST_POOLED, Pool
from simulator.scoring.records import Finding
from simulator.service import disk
from simulator.service.loops import POLL_S
from simulator.service.parts import Parts
from simulator.service.store import calls, runs, workers
from simulator.service.work.held_runs import HeldRun, HeldRuns
from simulator.service.work.lease import Lease
from simulator.service.work.spool import Spool
from simulator.spec.errors import InputError
from simulator.transports.base import first_of

log = structlog.get_logger(__name__)

DEFAULT_MAX_CALLS = 50  # for a target that sets none

CRASHED = Ending("worker_lost", "The worker died during this call. It was not dialled again.")
STOPPED = Ending("worker_lost", "The worker was stopped during this call. It was not dialled again.")
CUT_OFF = Ending("worker_lost", "The worker was out of touch with the database for too long, and hung up.")
DISK_FULL = Ending("simulator_error", disk.FULL)

_SENDS_AUDIO_EVERY_S = 2

Outcome = Literal["ended", "handed over", "run is over"]


class Layout(NamedTuple):
    target: str
    lanes: int
    size: int


class Placer:
    def __init__(self, parts: Parts, runner: Runner, lease: Lease) -> None:
        self.spool = Spool(parts.storage, parts.data)
        self.runs = HeldRuns(parts, runner)
        self.draining: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._parts, self._database, self._runner, self._lease = parts, parts.database, runner, lease
        self._lines = asyncio.Semaphore(parts.config.service.calls_per_worker)
        self._in_hand: WeakValueDictionary[tuple[str, int], asyncio.Lock] = WeakValueDictionary()
        self._live: set[asyncio.Future[Ending]] = set()

    @property
    def live_calls(self) -> int:
        return len(self._live)

    def hang_up(self, ending: Ending) -> None:
        for stop in self._live:
            _resolve(stop, ending)

    async def prepare(self, run_id: str) -> Layout | None:
        """Renders the run's speech before it takes a line. None if the run cannot go on."""
        try:
            if (run := await self.runs.hold(run_id)) is None:
                return None
            plan, target = run.plan, self._parts.config.named_target(run.plan.target, run.plan.target_params)
            await first_of(rendering := run.rendering(), run.stop, self.draining)
            if rendering.done():
                warnings = [warning for each in rendering.result().scenarios for warning in each.warnings]
                await self._database.insist(runs.change, run_id, warnings=json.dumps(list(dict.fromkeys(warnings))))
        except Exception as error:
            await self._database.insist(runs.give_up, run_id, _cause_of(error, run_id))
            return None
        lanes = min(plan.options.concurrency, plan.size, target.max_calls or DEFAULT_MAX_CALLS)
        return None if run.stop.done() else Layout(plan.target, lanes, plan.size)

    async def place(self, run_id: str, index: int) -> Outcome:
        """A fault of ours must end the run as an error, and not leave it running for ever."""
        try:
            async with self._lines, self._in_hand.setdefault((run_id, index), asyncio.Lock()):
                return await self._see_through(run_id, index)
        except Exception as error:
            await self._database.insist(calls.abandon, run_id, index, self._lease.worker_id, _cause_of(error, run_id))
            return "run is over"
        finally:
            self._parts.news.tell()

    async def _see_through(self, run_id: str, index: int) -> Outcome:
        ours = self._lease.worker_id
        while run := await self.runs.hold(run_id):
            found = await self._database.insist(calls.progress, run_id, index)
            if found and found.state == "ended":
                return "ended"
            is_live = found is not None and found.state == "live"
            if found and is_live and found.worker not in await self._database.insist(workers.known) - {ours}:
                await self._finish(
                    run, call := run.plan.call(index, found.attempt), await self._recovered(call), is_recovered=True
                )
                continue
            if not is_live:
                if not runs.goes_on(await self._database.insist(runs.find, run_id)):
                    break
                call = run.plan.call(index, found.attempt + 1 if found else 1)
                await self._await_turn(run, call)
                if found and (last := await self._database.insist(calls.to_be_placed_again, run_id, index)):
                    call = next_attempt(run.plan, index, last, await self._pool(run, call))
                if not (self.draining.done() or run.stop.done()) and await self._database.insist(
                    calls.claim, call, ours
                ):
                    await self._finish(run, call, await self._dial(run, call))
                    continue
            if self.draining.done():
                return "handed over"
            await asyncio.sleep(POLL_S)  # another worker has the call, or the run is being stopped
        return "run is over"

    async def _pool(self, run: HeldRun, call: PlannedCall) -> Pool:
        """What the scenario's scored calls have shown of the agent."""
        if not call.scenario.has_cues:
            return []
        indexes = run.plan.indexes_of(call.scenario)
        results = await self._database.insist(calls.latest_among, call.run_id, indexes, MOST_POOLED)
        own = [each.cue_record for each in call.other_attempts]
        others = (record for each in results if each.scenario == call.scenario.name for record in each.cue_records)
        return [*own, *others][:MOST_POOLED]

    async def _await_turn(self, run: HeldRun, call: PlannedCall) -> None:
        """Everything slow comes before the claim, so that a crash in it costs no call."""
        await first_of(rendering := run.rendering(), run.stop, self.draining)
        if not rendering.done():
            return
        await self._runner.wait_for_room(rendering.result().target, log_held_back, run.stop, self.draining)
        if not call.scenario.setup:
            await first_of(pacing := asyncio.create_task(run.pacer("turn").wait(run.stop)), self.draining)
            pacing.cancel()
        while not (self._lease.is_held or self.draining.done()):
            await asyncio.sleep(0.1)

    async def _dial(self, run: HeldRun, call: PlannedCall) -> Placed:
        stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

        def on_run_stopped(stopped: asyncio.Future[Ending]) -> None:
            _resolve(stop, stopped.result())

        self._live.add(stop)
        run.stop.add_done_callback(on_run_stopped)
        rendered = await run.rendering()
        # Paced once more, since the claims that an outage held up all come through together.
        route = Route(rendered.target, self.spool.run_folder(run.plan.id), stop, run.pacer("dial"), rendered.readiness)
        sending = asyncio.create_task(self._send_audio_so_far(call, stop))
        try:
            if timeout_s := rendered.target.ready_timeout / 1000:
                route.readiness.end_within(
                    await self._database.insist(runs.seconds_of_readiness, call.run_id, timeout_s)
                )
            if not call.scenario.setup:
                await route.pacer.wait(stop)
            if ending := CUT_OFF if not self._lease.is_held else DISK_FULL if self._parts.disk.is_full() else None:
                _resolve(stop, ending)
            if stop.done():
                return Placed(Tape(rate=g711.RATE, ending=stop.result()))
            log.info("dialling", run_id=call.run_id, call_id=call.id, scenario=call.scenario.name)
            with self._parts.metrics.live_calls.track_inprogress():
                here = replace(rendered.plan.call(call.index, call.attempt), moves_ms=call.moves_ms)
                here = (call.control_of and here.control()) or here
                return await self._runner.place(here, rendered.scenarios[call.variant], route)
        finally:
            self._live.discard(stop)
            run.stop.remove_done_callback(on_run_stopped)
            _resolve(stop, STOPPED)
            await sending

    async def _send_audio_so_far(self, call: PlannedCall, stop: asyncio.Future[Ending]) -> None:
        sent = 0
        while not self.spool.is_the_storage and not (await asyncio.wait([stop], timeout=_SENDS_AUDIO_EVERY_S))[0]:
            with suppress(OSError):
                sent = await asyncio.to_thread(self.spool.send_audio_so_far, call, sent)

    async def _recovered(self, call: PlannedCall) -> Placed:
        log.warning("call found cut", run_id=call.run_id, call_id=call.id)
        await self._with_storage(call, lambda: self.spool.recover(call))
        return Placed(_stored_tape(self.spool.folder(call)))

    async def _finish(self, run: HeldRun, call: PlannedCall, placed: Placed, *, is_recovered: bool = False) -> None:
        if self._lease.is_forfeit.is_set():  # the call is another worker's now, and this process is on its way out
            await asyncio.Event().wait()
        rules, folder, stored = run.plan.rules(call.scenario), self.spool.run_folder(call.run_id), dict[str, int]()
        with suppress(OSError):  # so that another worker can score it, should this one die
            await asyncio.to_thread(self.spool.store, call, stored)
        if placed.tape.length:
            with suppress(InputError, ChildDied):  # the call's own result then says what is missing
                rules = (await run.rendering()).scenarios[call.variant].rules
        result = await self._runner.score(call, placed, rules, folder, await self._pool(run, call))
        # The worker that died may have dialled the control already.
        if not (is_recovered or self.draining.done() or run.stop.done()) and (control := control_for(call, result)):
            await self._await_turn(run, control)
            scored = await self._runner.score(control, await self._dial(run, control), rules, folder)
            result = await asyncio.to_thread(with_control, result, control, scored, folder)
        if again := is_placed_again(call, result, rules.thresholded):
            await asyncio.to_thread(keep_attempt, result, folder)
        if not await self._with_storage(call, lambda: self.spool.store(call, stored)):
            result, again = _unstored(result), False
        if await self._database.insist(calls.finish, call, result, self._parts.config.backends, again=again):
            told = {"run_id": call.run_id, "call_id": call.id, "verdict": result.verdict}
            log.info("call to be placed again" if again else "call ended", **told, end_reason=result.end_reason)
            if not again:
                self._parts.metrics.count_call(run.plan.target, result)
        with suppress(OSError):
            await asyncio.to_thread(self.spool.release, call)

    async def _with_storage(self, call: PlannedCall, work: Callable[[], None]) -> bool:
        """Waits out an outage. Returns False if a disk is full."""
        wait_s = 1
        while True:
            try:
                await asyncio.to_thread(work)
            except OSError as error:
                if self._parts.disk.is_full():
                    return False
                log.error("the storage fails", run_id=call.run_id, call_id=call.id, error=error.strerror)
                await asyncio.sleep(wait_s := min(2 * wait_s, 30))
            else:
                return True


def _cause_of(error: Exception, run_id: str) -> str:
    if isinstance(error, InputError | ChildDied):
        return str(error)
    log.error("run given up", run_id=run_id, exc_info=error)
    return f"The service failed with {type(error).__name__}. Its log has the cause."


def _resolve(stop: asyncio.Future[Ending], ending: Ending) -> None:
    if not stop.done():
        stop.set_result(ending)


def _stored_tape(folder: Path) -> Tape:
    """A call that held a secret can be scored only by the process that placed it."""
    with suppress(OSError, ValueError):
        if not (tape := Tape.load(folder)).is_masked:
            return tape
    return Tape(rate=g711.RATE, ending=CRASHED)


def _unstored(result: CallResult) -> CallResult:
    finding = Finding(blame="simulator", at_ms=result.duration_ms, message=f"The recording is lost. {disk.FULL}")
    verdict = "fail" if result.verdict == "fail" else "error"
    lost = {"verdict": verdict, "recording": None, "saved_scenario": None, "findings": [*result.findings, finding]}
    return result.model_copy(update=lost)
