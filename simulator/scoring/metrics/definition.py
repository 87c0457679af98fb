"""A metric is one unit that holds its name, its meaning and its rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from simulator.languages.metric_rules import has_rule
from simulator.scoring.conversation import Conversation
from simulator.scoring.observations import MetricReading
from simulator.scoring.records import Blame

EITHER_WAY = 1  # the uncertainty of a rate's sample that may be 0 or 1, so that no threshold rests on it
Direction = Literal["lower", "higher"]
Measure = Callable[[Conversation], Iterable[MetricReading]]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str  # "rate" is for samples that are 0 or 1
    per: str  # what gives one sample
    meaning: str
    measure: Measure
    better: Direction | None = None  # None: a baseline does not judge it
    matters: float = 0  # the least change from a baseline that can fail a run
    needs_words: bool = False
    blames: Blame = "agent"
    says: str = "Measured {}."  # of one sample
    says_of_none: str = "It never came."
    is_graded: bool = False  # a rate whose samples lie between 0 and 1

    @property
    def is_yes_or_no(self) -> bool:
        return self.unit == "rate" and not self.is_graded

    def tell(self, value: float | None) -> str:
        if value is None:
            return self.says_of_none
        if self.unit != "ms":
            return self.says.format(f"{value:g} {self.unit}")
        return self.says.format(f"{value / 1000:.2f} s" if abs(value) >= 1000 else f"{value:.0f} ms")


def _by_its_rule(measure: Measure) -> Measure:
    """A language that lacks a metric's rule gives no sample."""
    return lambda talk: measure(talk) if has_rule(measure.__name__, talk.language) else ()


def timing(
    per: str, meaning: str, says: str, says_of_none: str = Metric.says_of_none, *, needs_words: bool = False
) -> Callable[[Measure], Metric]:
    return lambda measure: Metric(
        measure.__name__,
        "ms",
        per,
        meaning,
        _by_its_rule(measure),
        "lower",
        100,
        needs_words,
        says=says,
        says_of_none=says_of_none,
    )


def rate(per: str, meaning: str, better: Direction | None, *, needs_words: bool = False) -> Callable[[Measure], Metric]:
    return lambda measure: Metric(
        measure.__name__, "rate", per, meaning, _by_its_rule(measure), better, 0.05, needs_words
    )


def figure(
    unit: str, per: str, meaning: str, blames: Blame = "agent", *, says: str = Metric.says, needs_words: bool = False
) -> Callable[[Measure], Metric]:
    """A metric for which neither direction is better for every agent, or which is not the agent's doing."""
    return lambda measure: Metric(
        measure.__name__, unit, per, meaning, _by_its_rule(measure), needs_words=needs_words, blames=blames, says=says
    )
