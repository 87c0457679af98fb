"""Turns a probe's trials into a value with an interval."""

import math
from collections.abc import Sequence
from statistics import fmean, median, variance
from typing import NamedTuple

from simulator.experiments.probes.names import ProbeKind
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase

EDGE_ERROR_MS = 15  # of two edges of speech, on a quiet line. No number of trials removes it.
FEWEST_WAITS = 7

_LEVEL = 0.98  # above the 95% that is promised, since a search stops when its interval happens to be narrow


def from_staircase(kind: ProbeKind, staircase: Staircase, points: list[CurvePoint]) -> ProbeResult:
    if not points:
        return not_measured(kind)
    middle, (low, high) = staircase.quantile(0.5), staircase.interval(_LEVEL)
    result = bounded(kind, middle, low, high, points)
    if low == math.inf:
        result.low = staircase.high
    if high == -math.inf:
        result.high = staircase.low
    if result.value is None and result.low is None and result.high is None:
        result.outcome, result.note = "not_measured", "Its trials were too few, or did not agree."
    return result.model_copy(update={"searched": (staircase.low, staircase.high), "curve": staircase.curve()})


def from_waits(kind: ProbeKind, points: list[CurvePoint], shortest: float) -> ProbeResult:
    """The median wait. A point that did not happen is a wait that lasted at least that long."""
    if not points:
        return not_measured(kind)
    came = sorted(each.x for each in points if each.happened)
    longest = max(each.x for each in points)
    outlasted = [each.x for each in points if not each.happened and (not came or each.x >= came[len(came) // 2])]
    waits = came + [math.inf] * len(outlasted)  # a wait that we cut shorter than that shows nothing
    left_out = _ranks_to_leave_out(len(waits))
    low, high = (-math.inf, math.inf) if left_out is None else (waits[left_out], waits[-1 - left_out])
    if not came or low == math.inf:
        low, high = max(outlasted) + EDGE_ERROR_MS, math.inf
    result = bounded(kind, median(waits), low - EDGE_ERROR_MS, high + EDGE_ERROR_MS, points)
    steps = [(x, round((place + rise) / len(waits), 3)) for place, x in enumerate(came) for rise in (0, 1)]
    result.curve = [(min([shortest, *came]), 0), *steps, (longest, round(len(came) / len(waits), 3))]
    result.searched = (shortest, round(longest))
    return result


def _ranks_to_leave_out(count: int) -> int | None:
    """At each end, so that the rest hold the median 95 times in 100, whatever the distribution. None if too few."""
    tails = (2 * sum(math.comb(count, each) for each in range(ranks + 1)) / 2**count for ranks in range(count // 2))
    return max((ranks for ranks, tail in enumerate(tails) if tail <= 0.05), default=None)


class Gap(NamedTuple):
    """Between two means."""

    value: float
    error: float  # half of its interval


def gap_between(first: Sequence[float], second: Sequence[float]) -> Gap | None:
    """The first less the second, by Welch's interval. None with too few values."""
    from scipy.special import stdtrit

    first, second = _without_outliers(first), _without_outliers(second)
    if min(len(first), len(second)) < 3:
        return None
    parts = [(max(variance(side), 1) / len(side), len(side) - 1) for side in (first, second)]
    total = sum(part for part, _ in parts)
    freedom = total**2 / sum(part**2 / count for part, count in parts)
    error = float(stdtrit(freedom, (1 + _LEVEL) / 2)) * math.sqrt(total)
    return Gap(fmean(first) - fmean(second), math.hypot(error, EDGE_ERROR_MS))


def _without_outliers(values: Sequence[float]) -> list[float]:
    if not values:
        return []
    middle = median(values)
    reach = max(5 * median(abs(each - middle) for each in values), 200)
    return [each for each in values if abs(each - middle) <= reach]


def bounded(kind: ProbeKind, value: float, low: float, high: float, points: list[CurvePoint]) -> ProbeResult:
    def shown(figure: float) -> float | None:
        return round(figure, 0 if kind.unit == "ms" else 1) if math.isfinite(figure) else None

    return ProbeResult(
        value=shown(value),
        low=shown(low),
        high=shown(high),
        tries=len(points),
        outcome="found" if math.isfinite(value) else "not_found",
        unit=kind.unit,
        points=points,
    )


def not_measured(kind: ProbeKind, why: str = "None of its trials could be measured.") -> ProbeResult:
    return ProbeResult(unit=kind.unit, note=why)
