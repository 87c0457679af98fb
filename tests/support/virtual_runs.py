"""Whole runs in virtual time. All is real but the line and the processes: pooling, placing again and concluding."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from simulator.analysis.options import AnalysisOptions
from simulator.runs.execute.fair_share import FairSemaphore
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.prepare import prepare_scenario
from simulator.runs.execute.runner import PlacedCall, Runner
from simulator.runs.plan.plan import plan_run
from simulator.runs.results.result import RunResult
from simulator.spec.config.models import Models
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.spec.targets import parse_target
from tests.support.virtual import Call, behaviour_of, record_calls, scenario_of


class _InThisProcess:
    async def run_retrying(self, function, *arguments):
        return function(*arguments)


class _WordsForCues(AnalysisOptions):
    """Whisper is asked what a cue's outcome rests on, as by default, but writes no transcript."""

    def weighs_words(self, tape):
        return True


class VirtualRunner(Runner):
    def __init__(self, agent_for, rate, line, words):
        self._words = words
        self._agent_for, self._rate, self._line = agent_for, rate, line
        self._scorers, self._scoring, self.dials = _InThisProcess(), FairSemaphore(1), {}

    async def check(self, shared, first=0):
        return [[] for _ in shared.plan.scenarios[first:]]

    async def prepare_scenario(self, scenario, shared):
        prepared, _ = prepare_scenario(scenario, shared.plan.analysis(scenario), None, [self._rate], Models())
        if self._words == "for cues":
            prepared = replace(prepared, analysis=_WordsForCues(**vars(prepared.analysis)))
        return prepared.hearing_turns_out()

    async def wait_to_dial(self, route, until):
        await asyncio.sleep(0)

    async def place(self, call, prepared, route, on_progress):
        folder, agent = route.run_folder / call.path, self._agent_for(call)
        line = {"rate": self._rate, **self._line, "seed": call.seed + 1000 * (call.attempt - 1)}
        scripted = partial(call.scripted, hears_turns_out=prepared.hears_turns_out)
        ((tape, wire),) = record_calls([folder], [(call.scenario, agent)], **line, scripted=scripted)
        tape.save(folder)
        self.dials[call.id] = Call(None, tape, agent, wire.agent_zero, folder)
        return PlacedCall(tape)


@dataclass
class VirtualRun:
    result: RunResult
    dials: dict  # by id. Those that were placed again have no score.

    @property
    def calls(self):
        return [self.dials[call.id] for call in self.result.calls]


def run_scenarios(folder, scenarios, agent_for, *, rate=8000, seed=1, repeat=1, words="none", **line):
    """`agent_for` gives the agent of each planned call. `words` is "none", "for cues" or "all"."""
    plan = plan_run(
        "reference agent", scenarios, RunOptions(seed=seed, repeat=repeat, transcribe=words == "all"), Document({})
    )
    return run_plan(folder, plan, VirtualRunner(agent_for, rate, line, words))


def run_plan(folder, plan, runner):
    async def run():
        never = asyncio.get_running_loop().create_future()
        return await run_locally(
            plan, parse_target(Document({"url": "ws://127.0.0.1:9"})), folder / plan.id, runner, never, RunObserver()
        )

    result = asyncio.run(run())
    for call in result.calls:
        runner.dials[call.id].score = call
    return VirtualRun(result, runner.dials)


def run_steps(folder, steps, agent_for, scenario=None, **options):
    loaded = Loaded(scenario_of(steps, **scenario or {}), Document({}))
    return run_scenarios(folder, [loaded], agent_for, **options)


def settled_call(folder, steps, agent=None, scenario=None, **options):
    """One call, placed again as by default. `agent` is the reference agent's settings."""
    rate = options.get("rate", 8000)
    return run_steps(folder, steps, lambda call: behaviour_of(rate, **agent or {}), scenario, **options).calls[0]
