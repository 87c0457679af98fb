"""What an experiment is asked, and what each of its calls is placed for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

from simulator.scoring.records import Score
from simulator.spec.config.run_request import ExperimentKind as ExperimentKind
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Verbatim

SURVEY = "survey"  # the purpose of a first call with no trial, which shows how the agent usually replies
MOST_SURVEYS = 2


class ExperimentSpec(BaseModel):
    """What an experiment is asked."""

    kind: ExperimentKind
    budget: int  # the most calls. None of them is placed again.
    targets: list[str]  # by the names that results show. Only `compare` has several.
    only: list[Verbatim] = []  # the probes to take. Empty means all.


class Aim(BaseModel):
    """One trial: a step of a call, and the figure that the search chose for it."""

    subject: Verbatim  # a probe's name, or the moment that a hunt searches
    step: int
    setting: float  # in the subject's unit
    stimulus: Verbatim = ""  # these three are of a hunt
    correction_ms: float = 0  # added to the setting, since like cues fell that much too early
    turn: int = 0  # the scenario's step that it follows


class Design(BaseModel):
    """What a call was placed for. It is kept with the call, so a search needs no other state."""

    purpose: Verbatim
    aims: list[Aim] = []
    target: int = 0  # its place among the experiment's targets
    number: int = 0  # added to the run's seed
    source: int = 0  # the place of the scenario that it was made from
    kept: list[int] = []  # those of that scenario's steps that a hunt's call has
    is_pooled: bool = True  # with the other calls of its scenario, to judge its cues
    follows: str = ""  # the id of the call whose failure it looks into


class NextCall(NamedTuple):
    scenario: Scenario
    design: Design


class Placed(NamedTuple):
    """A call that has ended."""

    id: str
    design: Design
    score: Score


@dataclass(frozen=True)
class SearchState:
    """All that a search goes by."""

    spec: ExperimentSpec
    calls: Sequence[Placed]
    thresholds: dict[str, list[str]] = field(default_factory=dict)
    seed: int = 0
    concurrency: int = 1

    @property
    def calls_left(self) -> int:
        return self.spec.budget - len(self.calls)
