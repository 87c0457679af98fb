"""What a run will do, checked in full before anything is dialled."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from simulator.scoring.statistics import misfit_of
from simulator.spec.document import Document, Strict
from simulator.spec.errors import InputError, Problem
from simulator.spec.library import Loaded
from simulator.spec.scenario import Scenario
from simulator.spec.threshold import Rule, Thresholds

MAX_CALLS = 100_000
MAX_SEED = 2**53 - 1 - MAX_CALLS  # JavaScript must be able to read it back


class RunOptions(Strict):
    repeat: int = Field(1, ge=1)
    concurrency: int = Field(1, ge=1)
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    thresholds: Thresholds = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class PlannedCall:
    id: str
    index: int
    scenario: Scenario
    seed: int
    waived: frozenset[str]  # rates that a threshold judges, in place of the rule that one miss fails


class Plan(BaseModel):
    """Holds no secret, and needs no scenario or persona file again, so the service can store it."""

    id: str
    created_at: datetime
    target: str
    scenarios: list[Scenario]
    options: RunOptions
    seed: int

    @property
    def size(self) -> int:
        return len(self.scenarios) * self.options.repeat

    def call(self, index: int) -> PlannedCall:
        """A call's seed, given as the seed of a run of its scenario, repeats that call."""
        which, repetition = divmod(index, self.options.repeat)
        scenario = self.scenarios[which]
        waived = frozenset(
            metric
            for thresholds in (scenario.thresholds, self.options.thresholds)
            for metric, rules in thresholds.items()
            if any(Rule.parse(rule).statistic == "rate" for rule in rules)
        )
        return PlannedCall(f"{self.id}-{index + 1}", index, scenario, self.seed + repetition, waived)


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
        id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}",
        created_at=now,
        target=target,
        scenarios=[loaded.scenario for loaded in scenarios],
        options=options,
        seed=secrets.randbelow(1_000_000) if options.seed is None else options.seed,
    )


def threshold_problems(thresholds: Mapping[str, list[str]], source: Document) -> list[Problem]:
    misfits = {
        (metric, misfit_of(metric, Rule.parse(rule))): None for metric in thresholds for rule in thresholds[metric]
    }
    return [source.problem(("thresholds", metric), misfit) for metric, misfit in misfits if misfit]
