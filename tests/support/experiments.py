"""Whole experiments in virtual time. All is real but the line and the processes."""

import asyncio
import shutil
import zlib
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from simulator.engine.messages import CallOrder
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import PlacedCall
from simulator.runs.plan.rounds import plan_experiment
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import RunResult
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.spec.scenario.persona import Persona
from simulator.spec.targets import parse_target
from tests.support.virtual import VirtualTick, behaviour_of
from tests.support.virtual_runs import VirtualRunner

_TICKS_BETWEEN_TURNS = 10  # of the event loop, in which ended calls are scored and others join


@dataclass
class Job:
    """One experiment. Its run is kept in `folder / result.id`, and its targets are named a, b, c and so on."""

    folder: Path
    kind: str
    agents: Sequence[dict | Callable]  # for each target: the reference agent's settings, or `call -> agent`
    _: KW_ONLY
    scenarios: Sequence = ()  # each a Scenario or a Loaded
    seed: int = 1
    budget: int | None = None
    only: Sequence[str] = ()
    thresholds: dict | None = None
    words: str = "none"  # or "for cues" or "all"
    rate: int = 8000
    baseline: RunResult | None = None
    concurrency: int = 1
    persona: Persona | None = None  # for the built-in scenario

    def agent_for(self, call):
        agent = self.agents[call.design.target]
        if callable(agent):
            return agent(call)
        seed = zlib.crc32(f"{self.seed} {agent.get('seed', 0)} {call.index}".encode())
        return behaviour_of(self.rate, **{**agent, "seed": seed})


def run_experiment(folder, kind, agents, **options) -> RunResult:
    """The options are those of `Job`."""
    return run_experiments([Job(folder, kind, agents, **options)], keeps_audio=True)[0]


def run_experiments(jobs, *, at_once=48, keeps_audio=False, summarise=lambda job, result: result) -> list:
    """Runs the jobs with their calls on one tick, and returns what `summarise` makes of each result, in order."""

    async def run_all():
        tick, room = _SharedTick(), asyncio.Semaphore(at_once)

        async def run(job):
            async with room:
                return summarise(job, await _run(job, tick, keeps_audio))

        async with asyncio.TaskGroup() as tasks:
            ticking = tasks.create_task(tick.keep_ticking())
            results = await asyncio.gather(*(tasks.create_task(run(job)) for job in jobs))
            ticking.cancel()
        return results

    try:
        return asyncio.run(run_all())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def _run(job, tick, keeps_audio):
    target, source = parse_target(Document({"url": "ws://127.0.0.1:9"})), Document({})
    targets = [(chr(ord("a") + place), target) for place in range(len(job.agents))]
    scenarios = [each if isinstance(each, Loaded) else Loaded(each, Document({})) for each in job.scenarios]
    options = RunOptions(
        seed=job.seed, transcribe=job.words == "all", thresholds=job.thresholds or {}, concurrency=job.concurrency
    )
    own = {"budget": job.budget, "only": job.only, "persona": job.persona}
    plan = plan_experiment(job.kind, targets, scenarios, options, source, **own)
    never, others = asyncio.get_running_loop().create_future(), [target] * (len(targets) - 1)
    folder, runner = job.folder / plan.id, _ExperimentRunner(job, tick)
    observer = RunObserver() if keeps_audio else _DeletesAudio(folder)
    return await run_locally(plan, target, folder, runner, never, observer, baseline=job.baseline, others=others)


class _SharedTick:
    def __init__(self):
        self._tick, self._has_calls, self._waiting = VirtualTick(), asyncio.Event(), {}

    async def record(self, order, agent, profile):
        self._tick.connect(order, agent, profile)
        self._has_calls.set()
        ended = self._waiting[order.call_id] = asyncio.get_running_loop().create_future()
        return await ended

    async def keep_ticking(self):
        while await self._has_calls.wait():
            for _ in range(_TICKS_BETWEEN_TURNS):
                self._tick.step()
            while self._tick.tapes:
                call_id, tape = self._tick.tapes.popitem()
                self._waiting.pop(call_id).set_result(tape)
            if self._tick.is_idle:
                self._has_calls.clear()
            await asyncio.sleep(0)


class _ExperimentRunner(VirtualRunner):
    def __init__(self, job, tick):
        super().__init__(job.agent_for, job.rate, {}, job.words)
        self._tick = tick

    async def place(self, call, prepared, route, on_progress):
        scripts = prepared.control_scripts if call.control_of else prepared.scripts
        script = call.scripted(scripts[self._rate], hears_turns_out=prepared.hears_turns_out)
        order = CallOrder(call.id, script, call.seed, route.run_folder / call.path, False, None)
        tape = await self._tick.record(order, self._agent_for(call), prepared.profile)
        tape.save(order.folder)
        return PlacedCall(tape)


class _DeletesAudio(RunObserver):
    def __init__(self, run_folder):
        self._run_folder = run_folder

    def on_scored(self, result, *, is_final):
        shutil.rmtree(self._run_folder / call_path(result.id))
