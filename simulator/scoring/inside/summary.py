"""Where the time went, over many calls."""

from collections.abc import Iterable
from typing import get_args

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.scoring.records import LatencyPart, Sample
from simulator.scoring.statistics import Distribution, distribution
from simulator.tape.trace import Stage


class PartsSummary(BaseModel):
    """Of the samples that have a breakdown. The parts' averages add up to the total's, and their percentiles do not."""

    total: Distribution
    parts: dict[LatencyPart, Distribution]


LatencyParts = dict[str, PartsSummary]  # by metric


def summarise_parts(samples: Iterable[Sample]) -> LatencyParts:
    split = map_reduce((each for each in samples if each.breakdown), lambda each: each.metric)
    return {metric: _summary_of([each.breakdown or {} for each in own]) for metric, own in split.items()}


def _summary_of(breakdowns: list[dict[LatencyPart, float]]) -> PartsSummary:
    parts: tuple[LatencyPart, ...] = (*get_args(Stage), "unexplained")
    return PartsSummary(
        total=distribution(sorted(round(sum(each.values()), 1) for each in breakdowns), "ms"),
        parts={part: distribution(sorted(each.get(part, 0) for each in breakdowns), "ms") for part in parts},
    )
