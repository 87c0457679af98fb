"""A metric is one unit that holds its name, its meaning and its rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from simulator.audio.samples import Samples
from simulator.scoring.conversation import Conversation


@dataclass(frozen=True)
class Reading:
    value: float | None  # None: it never came
    at: Samples
    step: int | None = None
    fault: str | None = None  # what the agent did wrong. It fails the call, unless a threshold sets this rate.


Measure = Callable[[Conversation], Iterable[Reading]]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: Literal["ms", "rate"]
    meaning: str
    measure: Measure


def metric(unit: Literal["ms", "rate"], meaning: str) -> Callable[[Measure], Metric]:
    return lambda measure: Metric(measure.__name__, unit, meaning, measure)
