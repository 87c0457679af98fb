"""The work of each durable step. Any of it may run a second time after a crash, except the dial."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import structlog

from simulator.audio import g711
from simulator.backends.webhook import Attempt, FinishedCall, WebhookSender
from simulator.caller.tape import Ending, Tape
from simulator.processes import ChildDied
from simulator.runs.conclude import conclude
from simulator.runs.plan import Plan
from simulator.runs.prepare import Prepared
from simulator.runs.result import CallResult, call_path
from simulator.runs.route import DialPacer, Route
from simulator.runs.runner import Placed, Runner, is_placed_again, keep_attempt
from simulator.scoring.score import HELD_TO_THE_END
from simulator.service.links import RecordingLinks
from simulator.service.metrics import ServiceMetrics
from simulator.service.store import Store
from simulator.spec.config import Config
from simulator.spec.errors import InputError

log = structlog.get_logger(__name__)

DEFAULT_MAX_CALLS = 50  # for a target that sets none

_CRASHED = Ending("worker_lost", "The service died during this call. It was not dialled again.")
_STOPPED = Ending("worker_lost", "The service was stopped during this call. It was not dialled again.")


@dataclass(frozen=True)
class _Rendered:
    route: Route
    scenarios: list[Prepared]


def _stored_tape(folder: Path, ending: Ending | None) -> Tape:
    """A call that held a secret can be scored only by the process that placed it."""
    with suppress(OSError, ValueError):
        if not (tape := Tape.load(folder)).is_masked:
            return tape
    return Tape(rate=g711.RATE, ending=ending if ending and ending.reason not in HELD_TO_THE_END else _CRASHED)


class Worker:
    def __init__(self, config: Config, store: Store, runner: Runner, links: RecordingLinks, runs_folder: Path) -> None:
        self.metrics = ServiceMetrics()
        self.run_ended = asyncio.Condition()
        self.stopping: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self.config = config
        self.runs_folder = runs_folder
        self._store = store
        self._runner = runner
        self._links = links
        self._sender = WebhookSender()
        self._pacers = {name: DialPacer(target.calls_per_second) for name, target in config.targets.items()}
        self._plans: dict[str, Plan] = {}
        self._rendered: dict[str, _Rendered] = {}
        self._live: set[asyncio.Task[Placed]] = set()
        self._unstored: dict[str, Placed | CallResult] = {}  # a sealed recording's key is nowhere else
        self._call_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def stop(self) -> None:
        """Hangs up the live calls. Those not yet dialled wait for the next start."""
        self.stopping.set_result(_STOPPED)
        async with self.run_ended:
            self.run_ended.notify_all()
        if self._live:
            await asyncio.wait(self._live)

    async def plan(self, run_id: str) -> Plan:
        if run_id not in self._plans:
            self._plans[run_id] = await asyncio.to_thread(self._store.plan, run_id)
        return self._plans[run_id]

    async def prepare(self, run_id: str) -> int:
        """Renders the run's speech. Returns the target's limit on calls at once, or 0 if the run cannot go on."""
        try:
            rendered = await self._render(run_id)
        except (InputError, ChildDied) as error:
            await self._end_run(await self.plan(run_id), error=str(error))
            return 0
        return rendered.route.target.max_calls or DEFAULT_MAX_CALLS

    async def await_turn(self, run_id: str, index: int) -> None:
        """Everything slow that comes before a dial, so that a crash in it costs no call."""
        plan = await self.plan(run_id)
        with suppress(InputError, ChildDied):  # `place` reports it
            await self._render(run_id)
            if not plan.call(index).scenario.setup:
                await self._pacers[plan.target].wait(self.stopping)
        await asyncio.to_thread(self._store.mark_running, run_id)
        if self.stopping.done():
            await asyncio.Event().wait()

    async def place(self, run_id: str, index: int, attempt: int) -> Ending:
        call = (await self.plan(run_id)).call(index, attempt)
        try:
            rendered = await self._render(run_id)
        except (InputError, ChildDied) as error:
            return Ending("simulator_error", str(error))
        log.info("dialling", run_id=run_id, call_id=call.id, scenario=call.scenario.name)
        placing = asyncio.create_task(self._runner.place(call, rendered.scenarios[call.variant], rendered.route))
        self._live.add(placing)
        placing.add_done_callback(self._live.discard)
        with self.metrics.live_calls.track_inprogress():
            placed = self._unstored[call.id] = await placing
        masked, ending = rendered.scenarios[call.variant].rules.secrets.masked, placed.tape.ending
        return Ending(ending.reason, masked(ending.detail))

    async def score(self, run_id: str, index: int, attempt: int, ending: Ending | None) -> str | None:
        """Returns the call's id, or None if it is to be placed again.

        With no ending, an earlier process placed it, and may have left no tape.
        """
        plan = await self.plan(run_id)
        call, folder = plan.call(index, attempt), self.runs_folder / run_id
        if await asyncio.to_thread(self._store.call, run_id, call.id):
            return call.id
        rules = plan.rules(call.scenario)
        with suppress(InputError, ChildDied):  # the call's own result then says what is missing
            rules = (await self._render(run_id)).scenarios[call.variant].rules
        result = self._unstored.get(call.id) or Placed(_stored_tape(folder / call_path(call.id), ending))
        if isinstance(result, Placed):
            result = self._unstored[call.id] = await self._runner.score(call, result, rules, folder)
        if is_placed_again(call, result, rules.thresholded):
            await asyncio.to_thread(keep_attempt, result, folder)
            del self._unstored[call.id]
            log.info("call to be placed again", run_id=run_id, call_id=call.id)
            return None
        await asyncio.to_thread(self._store.add_call, run_id, index, result)
        del self._unstored[call.id]
        self.metrics.count_call(plan.target, result)
        log.info("call ended", run_id=run_id, call_id=call.id, verdict=result.verdict, end_reason=result.end_reason)
        return call.id

    async def deliver(self, run_id: str, call_id: str, backend: str, number: int, *, is_last: bool) -> float | None:
        """Returns the least wait before another attempt, or None if no other is due."""
        async with self._call_locks.setdefault(call_id, asyncio.Lock()):  # two backends update one row
            call = await asyncio.to_thread(self._store.call, run_id, call_id)
            assert call is not None
            finished = FinishedCall(run_id, call, self.runs_folder / run_id, self._links.url(run_id, call_id))
            if backend in self.config.backends:
                attempt = await self._sender.send(backend, self.config.backends[backend], finished)
            else:
                attempt = Attempt("the backend is no longer in the config file")
            again = attempt.record_on(call, backend, number, is_last=is_last)
            await asyncio.to_thread(self._store.update_call, call)
        status = call.deliveries[backend].status
        self.metrics.deliveries.labels(backend, status).inc()
        log.info("delivery", run_id=run_id, call_id=call_id, backend=backend, status=status, error=attempt.error)
        return attempt.retry_after_s if again else None

    async def settle(self, run_id: str, call_id: str) -> None:
        plan = await self.plan(run_id)
        if await asyncio.to_thread(self._store.settle_call, run_id, call_id) == plan.size:
            await self._end_run(plan)

    async def _render(self, run_id: str) -> _Rendered:
        if run_id not in self._rendered:
            plan = await self.plan(run_id)
            target = self.config.named_target(plan.target, plan.target_params)
            route = Route.to(target, self.runs_folder / run_id, self.stopping, self._pacers[plan.target])
            self._rendered[run_id] = _Rendered(route, await self._runner.prepare(plan, target))
        return self._rendered[run_id]

    async def _end_run(self, plan: Plan, error: str | None = None) -> None:
        prepared = self._rendered[plan.id].scenarios if plan.id in self._rendered else ()
        warnings = [warning for each in prepared for warning in each.warnings]
        calls = await asyncio.to_thread(self._store.calls, plan.id)
        result = await asyncio.to_thread(conclude, plan, calls, error=error, warnings=warnings)
        with suppress(OSError):  # the database has it. This copy lets the folder be scored again, or be a baseline.
            await asyncio.to_thread(result.save, self.runs_folder / plan.id)
        if await asyncio.to_thread(self._store.end_run, result):
            self.metrics.runs.labels(plan.target, result.verdict).inc()
            log.info("run ended", run_id=plan.id, verdict=result.verdict, error=error)
        self._plans.pop(plan.id, None)
        self._rendered.pop(plan.id, None)
        async with self.run_ended:
            self.run_ended.notify_all()
