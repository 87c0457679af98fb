"""What every probe is made of."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any, ClassVar

from simulator.experiments.design import Aim, Placed, SearchState
from simulator.experiments.probes.names import ProbeKind
from simulator.experiments.readings import LineAndReply, is_fit, lines_in, reply_at, trials_in
from simulator.experiments.records import ProbeResult
from simulator.languages.model import ExperimentLines
from simulator.scoring.records import Event

TRIALS_IN_A_CALL = 6

CLOSE_ENOUGH = {"ms": 45, "dB": 1.8, "dBFS": 1.5}  # to each side of the value


@dataclass
class CallDraft:
    """A call's steps, as a scenario writes them."""

    subject: str
    questions: Sequence[str]
    steps: list[dict[str, Any]] = field(default_factory=list)
    aims: list[Aim] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # the scenario's other keys

    def ask(self, **options: Any) -> None:
        asked = sum("say" in step for step in self.steps)
        self.steps.append({"say": self.questions[asked % len(self.questions)], **options})

    def add_trial(self, setting: float, step: dict[str, Any]) -> None:
        self.aims.append(Aim(subject=self.subject, step=len(self.steps), setting=round(setting, 1)))
        self.steps.append(step)


@dataclass(frozen=True)
class UsualReplies:
    """How the agent answers plain questions on a quiet line."""

    calls: Sequence[Placed]

    @cached_property
    def replies(self) -> list[LineAndReply]:
        scores = [call.score for call in self.calls if is_fit(call.score)]
        found = (reply_at(score, line.step) for score in scores for line in lines_in(score))
        return [each for each in found if each.latency_ms is not None]

    @property
    def latency_ms(self) -> float:
        return median(each.latency_ms or 0 for each in self.replies)

    @property
    def turn_ms(self) -> float:
        return median(each.length_ms for each in self.replies)

    @property
    def shortest_turn_ms(self) -> float:
        return min(each.length_ms for each in self.replies)

    @property
    def patience_ms(self) -> float:
        """A reply that has not come by then is not the usual one."""
        return 2500 + max(each.latency_ms or 0 for each in self.replies)


class Probe(ABC):
    kind: ClassVar[ProbeKind]

    def __init__(self, state: SearchState, usual: UsualReplies) -> None:
        self.usual = usual
        self.calls = [call for call in state.calls if call.design.purpose == self.kind.name]
        self.chance = random.Random(f"{state.seed} {self.kind.name} {len(self.calls)}")

    @cached_property
    def trials(self) -> list[tuple[Placed, Aim, Event]]:
        return [(call, aim, event) for call in self.calls for aim, event in trials_in(call)]

    @cached_property
    def result(self) -> ProbeResult:
        return self.measure()

    @property
    def is_ready(self) -> bool:
        """Whether it knows enough of the agent to place its trials."""
        return True

    @property
    def is_settled(self) -> bool:
        value, low, high = self.result.value, self.result.low, self.result.high
        if value is None or low is None or high is None:
            return False
        return high - low <= 2 * CLOSE_ENOUGH[self.kind.unit]

    @abstractmethod
    def measure(self) -> ProbeResult: ...

    @abstractmethod
    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        """Fills in its next call."""
