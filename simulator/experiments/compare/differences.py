"""Decides each metric: one target is better, they are the same, or the calls do not tell."""

import math
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from simulator.experiments.compare import intervals
from simulator.experiments.compare.pairs import IN_TURN, SAVED_UNPAIRED, Figure, figures_of
from simulator.experiments.compare.samples import FALSE_ALARMS, unusual_uncertainty
from simulator.experiments.design import SearchState
from simulator.experiments.records import Difference
from simulator.scoring.metrics import all_metrics, barge_in, replies

LEAST_PAIRS = 4  # with fewer, an agent that is now fast and now slow too often seems steady

# What agents are tuned for. These share most of the chance of a false claim, and so need the fewest pairs.
HEADLINES = tuple(
    metric.name
    for metric in (
        *(replies.response_latency_ms, barge_in.stop_latency_ms, barge_in.barge_in_success),
        *(barge_in.backchannel_yield, barge_in.false_barge_in, replies.pause_takeover),
    )
)
_FOR_HEADLINES = 0.6
_LEAST_SPREAD = 0.1  # of what matters: half a frame for a time. Pairs that agree exactly still have some noise.
_CUT_SHORT = 0.1  # a larger share of lower bounds may hide a difference
_STANDS_OUT = 1.25  # standard errors. One odd pair among agreeing ones comes to 1.


class Tested(NamedTuple):
    difference: Difference
    is_leaning: bool  # it is undecided, and more pairs may well show a difference that matters


def compare_all(state: SearchState) -> Iterator[Tested]:
    targets = state.spec.targets
    purpose = state.calls[0].design.purpose if state.calls else IN_TURN
    for other in range(1, len(targets)):
        for figure in figures_of(state.calls, other):
            level = _level_for(figure.metric.name) / (len(targets) - 1)
            difference = _difference(figure, (targets[0], targets[other]), purpose, level)
            yield Tested(difference, difference.outcome == "undecided" and _is_leaning(figure))


def _level_for(name: str) -> float:
    """Bonferroni's shares, over every figure that there could be, so that none depends on what the calls showed."""
    if name in HEADLINES:
        return FALSE_ALARMS * _FOR_HEADLINES / len(HEADLINES)
    figures = sum(1 if metric.unit == "rate" else 2 for metric in all_metrics().values() if metric.better)
    return FALSE_ALARMS * (1 - _FOR_HEADLINES) / (figures - len(HEADLINES))


def _difference(figure: Figure, targets: tuple[str, str], purpose: str, level: float) -> Difference:
    metric, digits = figure.metric, 1 if figure.metric.unit == "ms" else 4
    means = intervals.means_of(figure.groups) if figure.matched else (figure.own_mean(0), figure.own_mean(1))
    a, b = (None if mean is None else round(mean, digits) for mean in means)
    assert metric.better
    found = Difference(
        metric=metric.name,
        a=a,
        b=b,
        interval=None,
        outcome="undecided",
        a_target=targets[0],
        b_target=targets[1],
        unit=metric.unit,
        better=metric.better,
        matters=metric.matters,
        pairs=min(len(figure.calls(0)), len(figure.calls(1))),
        is_paired=purpose != SAVED_UNPAIRED,
    )
    if a is None or b is None or not figure.matched:
        lacking = [name for name, mean in zip(targets, means, strict=True) if mean is None]
        found.note = f"It has no value on {' or '.join(lacking)}." if lacking else "No step had it on both targets."
        return found
    found.a_call, found.b_call = _typical_calls(figure, b - a)
    if (interval := _interval(figure, purpose, level)) is None:
        return found
    off_by = sum(unusual_uncertainty([each.samples for each in figure.calls(side)]) for side in (0, 1))
    found.interval = round(interval[0] - off_by, digits), round(interval[1] + off_by, digits)
    found.outcome = _outcome(found, b - a, off_by)
    if found.outcome == "undecided" and off_by:
        found.note = f"The times may be off by {off_by:.0f} ms. Compare again on a less busy machine."
    elif found.outcome == "undecided" and not found.interval[0] <= 0 <= found.interval[1]:
        found.note = "The targets differ, but perhaps by too little to matter."
    if found.outcome == "same" and max(map(figure.share_cut_short, (0, 1))) > _CUT_SHORT:
        found.outcome, found.note = "undecided", "Too many samples are only lower bounds, which may hide a difference."
    return found


def _interval(figure: Figure, purpose: str, level: float) -> intervals.Interval | None:
    groups, is_rate = figure.groups, figure.metric.unit == "rate"
    least_spread = max(figure.metric.matters * _LEAST_SPREAD, 1e-9)
    if purpose != IN_TURN:
        if is_rate:
            return intervals.fixed_rate_interval(groups, level)
        return intervals.fixed_interval(groups, level, least_spread)
    if len(groups) < LEAST_PAIRS:
        return None
    if is_rate:
        return intervals.sequential_rate_interval(_by_group(figure), level)
    return intervals.sequential_interval(_by_group(figure), level, least_spread)


def _outcome(found: Difference, change: float, off_by: float) -> Literal["a_better", "b_better", "same", "undecided"]:
    assert found.interval
    low, high = found.interval
    if (low > 0 or high < 0) and round(abs(change) - off_by, 4) >= found.matters:
        return "b_better" if (change < 0) == (found.better == "lower") else "a_better"
    return "same" if -found.matters < low and high < found.matters else "undecided"


def _by_group(figure: Figure) -> list[float]:
    return [fmean(b) - fmean(a) for a, b in figure.groups]


def _is_leaning(figure: Figure) -> bool:
    if not (differences := _by_group(figure)):
        return False
    size = abs(fmean(differences))
    error = stdev(differences) / math.sqrt(len(differences)) if len(differences) > 1 else 0
    return size > _STANDS_OUT * error and size + error >= figure.metric.matters


def _typical_calls(figure: Figure, change: float) -> tuple[str, str]:
    def middle(side: int, at: int) -> str:
        readings = sorted(figure.matched[at][side], key=lambda each: each.mean)
        return readings[len(readings) // 2].call

    nearest = min((abs(each - change), at) for at, each in enumerate(_by_group(figure)))[1]
    return middle(0, nearest), middle(1, nearest)
