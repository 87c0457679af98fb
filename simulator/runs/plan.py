"""What a run will do, checked in full before anything is dialled."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from simulator.runs.result import Terms
from simulator.runs.stimulus import stimulus_of
from simulator.scoring.hearing import Rules
from simulator.scoring.metrics import BUILT_IN_METRICS, all_metrics
from simulator.scoring.statistics import misfit_of
from simulator.spec.document import Document, Strict
from simulator.spec.errors import InputError, Problem
from simulator.spec.library import Loaded
from simulator.spec.scenario import Scenario
from simulator.spec.steps import Cue
from simulator.spec.threshold import Rule, Thresholds

MAX_CALLS = 100_000
MAX_SEED = 2**53 - 1 - MAX_CALLS  # JavaScript must be able to read it back


class RunOptions(Strict):
    repeat: int = Field(1, ge=1)
    concurrency: int = Field(1, ge=1)
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    thresholds: Thresholds = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    transcribe: bool = True


@dataclass(frozen=True)
class PlannedCall:
    id: str
    run_id: str
    index: int
    scenario: Scenario
    seed: int
    attempt: int


class Plan(BaseModel):
    """Holds no secret, and needs no scenario or persona file again, so the service can store it."""

    id: str
    created_at: datetime
    target: str
    scenarios: list[Scenario]
    terms: dict[str, Terms]
    options: RunOptions
    seed: int

    @property
    def size(self) -> int:
        return len(self.scenarios) * self.options.repeat

    def call(self, index: int, attempt: int = 1) -> PlannedCall:
        """A call's seed, given as the seed of a run of its scenario, repeats that call."""
        which, repetition = divmod(index, self.options.repeat)
        call_id = f"{self.id}-{index + 1}" + (f".{attempt}" if attempt > 1 else "")
        return PlannedCall(call_id, self.id, index, self.scenarios[which], self.seed + repetition, attempt)

    def rules(self, scenario: Scenario) -> Rules:
        return rules_for([scenario.thresholds, self.options.thresholds], self.options.transcribe)


def plan_run(target: str, scenarios: Sequence[Loaded], options: RunOptions, options_source: Document) -> Plan:
    problems = threshold_problems(options.thresholds, options_source)
    names: dict[str, Loaded] = {}
    for loaded in scenarios:
        problems += threshold_problems(loaded.scenario.thresholds, loaded.document)
        name = loaded.scenario.name
        if name in names:
            message = f'another scenario of this run is also named "{name}". Give each its own name, or use repeat.'
            problems.append(loaded.document.problem(("name",), message))
        names[name] = loaded
    size = len(scenarios) * options.repeat
    if size > MAX_CALLS:
        problems.append(options_source.problem(("repeat",), f"makes {size:,} calls, and the limit is {MAX_CALLS:,}"))
    if problems:
        raise InputError(*problems)
    now = datetime.now(UTC)
    return Plan(
        id=new_run_id(now),
        created_at=now,
        target=target,
        scenarios=[loaded.scenario for loaded in scenarios],
        terms={loaded.scenario.name: _terms(loaded.scenario, options.repeat) for loaded in scenarios},
        options=options,
        seed=secrets.randbelow(1_000_000) if options.seed is None else options.seed,
    )


def new_run_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def rules_for(thresholds: Iterable[Mapping[str, list[str]]], transcribe: bool) -> Rules:
    rules = [(metric, Rule.parse(rule)) for each in thresholds for metric in each for rule in each[metric]]
    named = {metric for metric, _ in rules}
    # A user's own metric can fail a call with no threshold, so it always gets its words.
    judged = [metric for metric in all_metrics().values() if metric.name in named or metric not in BUILT_IN_METRICS]
    waived = frozenset(metric for metric, rule in rules if rule.statistic == "rate")
    return Rules(waived, transcribe, needs_words=any(metric.needs_words for metric in judged))


def _terms(scenario: Scenario, repeat: int) -> Terms:
    return Terms(
        planned_calls=repeat,
        max_unmeasured=scenario.max_unmeasured,
        thresholds=scenario.thresholds,
        cues={
            index: f'{step.verb} "{step.text}"' for index, step in enumerate(scenario.steps) if isinstance(step, Cue)
        },
        stimulus=stimulus_of(scenario),
    )


def threshold_problems(thresholds: Mapping[str, list[str]], source: Document) -> list[Problem]:
    misfits = {
        (metric, misfit_of(metric, Rule.parse(rule))): None for metric in thresholds for rule in thresholds[metric]
    }
    return [source.problem(("thresholds", metric), misfit) for metric, misfit in misfits if misfit]
