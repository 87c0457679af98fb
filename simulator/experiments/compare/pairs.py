"""Sets like against like: calls that heard the same audio, and in them the steps that both sides measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from more_itertools import map_reduce

from simulator.experiments.compare.intervals import Group
from simulator.experiments.compare.samples import known_samples, share_missing
from simulator.experiments.design import Placed
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.records import Sample

# A call's purpose says how it came to be compared.
IN_TURN, SAVED_PAIR, SAVED_UNPAIRED = "pair", "saved_pair", "saved_unpaired"


class CallSamples(NamedTuple):
    """One call's samples of one metric."""

    call: str
    samples: list[Sample]

    @property
    def mean(self) -> float:
        """The turns of one call share its luck, so the call is the unit."""
        return fmean(each.value or 0 for each in self.samples)


Sides = tuple[list[CallSamples], list[CallSamples]]


@dataclass
class Figure:
    """One metric on two targets. Each of `matched` is a pair, or all the unpaired calls of one stimulus."""

    metric: Metric
    measured: list[Sides]
    matched: list[Sides] = field(init=False)

    def __post_init__(self) -> None:
        self.matched = [sides for sides in map(_like_with_like, self.measured) if all(sides)]

    @property
    def groups(self) -> list[Group]:
        return [([each.mean for each in a], [each.mean for each in b]) for a, b in self.matched]

    def calls(self, side: int) -> list[CallSamples]:
        return [reading for sides in self.matched for reading in sides[side]]

    def own_mean(self, side: int) -> float | None:
        """Of one side by itself, for when the other has nothing to match it."""
        own = [_exact(reading.samples) for sides in self.measured for reading in sides[side]]
        return fmean(fmean(values) for values in own if values) if any(own) else None

    def share_cut_short(self, side: int) -> float:
        """Of its samples, those that are only lower bounds."""
        own = [each for sides in self.measured for reading in sides[side] for each in reading.samples]
        return fmean(each.is_lower_bound for each in own) if own else 0


def figures_of(calls: Sequence[Placed], other: int) -> Iterator[Figure]:
    """The first target against the `other`, for each metric that has a better direction and was measured."""
    counted = (call for call in calls if call.score.counted and call.design.target in (0, other))
    alike = map_reduce(counted, lambda call: (call.design.source, call.design.number)).values()
    stimuli = [[[call for call in each if call.design.target == side] for side in (0, other)] for each in alike]
    present = {sample.metric for each in alike for call in each for sample in call.score.samples}
    for metric in (each for each in all_metrics().values() if each.better and each.name in present):
        measured = [([_reading(c, metric) for c in a], [_reading(c, metric) for c in b]) for a, b in stimuli]
        yield Figure(metric, measured)
        if any(each.value is None for a, b in measured for reading in a + b for each in reading.samples):
            missing = [(list(map(_as_missing, a)), list(map(_as_missing, b))) for a, b in measured]
            yield Figure(share_missing(metric), missing)


def _reading(call: Placed, metric: Metric) -> CallSamples:
    bounds = [each for each in call.score.samples if each.metric == metric.name and each.is_lower_bound]
    return CallSamples(call.id, known_samples(call.score.samples, metric) + bounds)


def _as_missing(reading: CallSamples) -> CallSamples:
    known = (each for each in reading.samples if not each.is_lower_bound)
    samples = [each.model_copy(update={"value": float(each.value is None), "uncertainty_ms": None}) for each in known]
    return CallSamples(reading.call, samples)


def _exact(samples: Sequence[Sample]) -> list[float]:
    return [each.value for each in samples if each.value is not None and not each.is_lower_bound]


def _like_with_like(sides: Sides) -> Sides:
    """Without this, an agent that missed the slowest question would seem to be the faster."""
    a, b = _telling(sides[0], sides[1]), _telling(sides[1], sides[0])
    shared = _steps(a) & _steps(b)

    def at_shared_steps(side: list[CallSamples]) -> list[CallSamples]:
        kept = (CallSamples(call, [each for each in samples if each.step in shared]) for call, samples in side)
        return [reading for reading in kept if reading.samples]

    return at_shared_steps(a), at_shared_steps(b)


def _steps(side: list[CallSamples]) -> set[int | None]:
    return {each.step for reading in side for each in reading.samples}


def _telling(side: list[CallSamples], other: list[CallSamples]) -> list[CallSamples]:
    """A lower bound counts as itself if the other side took less, since to drop it would flatter the slower one."""
    theirs = map_reduce((each for reading in other for each in reading.samples), lambda each: each.step)

    def tells(sample: Sample) -> bool:
        if sample.value is None or not sample.is_lower_bound:
            return sample.value is not None
        known = _exact(theirs.get(sample.step, []))
        return bool(known) and sample.value > fmean(known)

    return [CallSamples(call, list(filter(tells, samples))) for call, samples in side]
