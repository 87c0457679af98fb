"""Intervals for B's mean less A's. Each takes one value for each call, and misses in at most `level` of runs.

A run that stops once it is sure needs a confidence sequence: intervals that all hold at once, however often they are
looked at. Each is the set of means that a bet against them has not multiplied by 1 / level (Ville's inequality).
Runs that were already over get the ordinary intervals, which are narrower.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev, stdev

import numpy as np

Interval = tuple[float, float]
Group = tuple[Sequence[float], Sequence[float]]  # A's calls and B's, of one stimulus

_PRIOR_PRECISION = 0.02  # of the difference, in standard deviations. It is low so that a plain one needs few pairs.
_STAKES = (0.3, 0.7, 1.0)  # shares of what a bet has won so far
_STEPS = 1_000  # from a difference of 0 to one of 1


def sequential_interval(differences: Sequence[float], level: float, least_spread: float) -> Interval | None:
    """Lai's confidence sequence for a normal mean of unknown variance. None while it has no bounds."""
    count, mean = len(differences), fmean(differences)
    weight = count + _PRIOR_PRECISION
    growth = (math.sqrt(weight / _PRIOR_PRECISION) / level) ** (2 / count)
    if (room := weight - growth * _PRIOR_PRECISION) <= 0:
        return None
    reach = max(pstdev(differences), least_spread) * math.sqrt((growth - 1) * weight / room)
    return mean - reach, mean + reach


def sequential_rate_interval(differences: Sequence[float], level: float) -> Interval:
    """Exact for any differences from -1 to 1, so a few pairs that agree prove nothing."""
    return _least_mean(differences, level / 2), -_least_mean([-each for each in differences], level / 2)


def _least_mean(differences: Sequence[float], level: float) -> float:
    means, stakes = np.arange(1 - _STEPS, _STEPS) / _STEPS, np.array(_STAKES)[:, np.newaxis]
    won = np.zeros((len(stakes), len(means)))
    with np.errstate(divide="ignore"):  # the boldest bet can lose everything
        for value, count in Counter(differences).items():
            won += count * np.log(np.maximum(0, 1 + stakes * (value - means) / (1 + means)))
    ruled_out = means[np.logaddexp.reduce(won) >= math.log(len(stakes) / level)]
    return float(ruled_out.max(initial=-1))


def means_of(groups: Sequence[Group]) -> tuple[float, float]:
    """Each group weighs the same on both sides, however many calls it has."""
    return fmean(fmean(a) for a, _ in groups), fmean(fmean(b) for _, b in groups)


def fixed_interval(groups: Sequence[Group], level: float, least_spread: float) -> Interval | None:
    """Welch's, if every group has calls to show its own spread. If not, Student's over the groups' differences."""
    from scipy import stats

    sides: list[Sequence[float]] = [side for group in groups for side in group]
    share = 1 / len(groups)
    if min(map(len, sides)) < 2:
        sides, share = [[fmean(b) - fmean(a) for a, b in groups]], 1
    if len(sides[0]) < 2:
        return None
    variances = [(share * max(stdev(side), least_spread)) ** 2 / len(side) for side in sides]
    freedom = sum(variances) ** 2 / sum(each**2 / (len(side) - 1) for each, side in zip(variances, sides, strict=True))
    reach = float(stats.t.isf(level / 2, freedom)) * math.sqrt(sum(variances))
    a, b = means_of(groups)
    return b - a - reach, b - a + reach


def fixed_rate_interval(groups: Sequence[Group], level: float) -> Interval:
    """Newcombe's way of joining the two rates' own intervals. A call counts as one trial, whatever it holds."""
    a, b = means_of(groups)
    calls = [len(groups) ** 2 / sum(1 / len(group[side]) for group in groups) for side in (0, 1)]
    (a_low, a_high), (b_low, b_high) = _clopper_pearson(a, calls[0], level), _clopper_pearson(b, calls[1], level)
    return b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)


def _clopper_pearson(rate: float, calls: float, level: float) -> Interval:
    from scipy import stats

    hits, misses = rate * calls, (1 - rate) * calls
    low = stats.beta.ppf(level / 2, hits, misses + 1) if hits > 0 else 0
    high = stats.beta.isf(level / 2, hits + 1, misses) if misses > 0 else 1
    return float(low), float(high)
