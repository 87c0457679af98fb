"""The data of a run's charts. A sample that never came is in every one of them, and is never dropped as missing."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from pydantic import BaseModel

from simulator.report.hearing import ErrorRate, error_rates
from simulator.report.inside import shown_parts
from simulator.runs.results.result import CallResult
from simulator.scoring.inside.summary import LatencyParts, summarise_parts
from simulator.scoring.statistics import Rate, Summaries, percentile, summarise, values_by_metric

_DRAWN = (
    "response_latency_ms",
    "stop_latency_ms",
    "recovery_latency_ms",
    "meaningful_latency_ms",
    "greeting_latency_ms",
    "dead_air_ms",
)
_BINS = 24
_CURVE_POINTS = 200
_MAX_TURNS = 30
# An agent that stops for everything yields to every interrupt, so the two are shown together.
_TURN_TAKING = (
    ("barge_in_success", "Stops for an interrupt", "yielding", False),
    ("backchannel_yield", "Talks through a murmur", "selectivity", True),
    ("false_barge_in", "Talks through a distraction", "selectivity", True),
    ("hold_success", "Finishes a notice", "selectivity", False),
    ("pause_takeover", "Waits out a pause", "selectivity", True),
)


class Histogram(BaseModel):
    metric: str
    start_ms: float
    bin_ms: float
    counts: list[int]
    never: int


class Curve(BaseModel):
    """The share of interrupts that the agent had stopped for, by the time since each began."""

    points: list[tuple[float, float]]
    count: int
    never: int
    t90_ms: float | None


class Share(BaseModel):
    label: str
    group: str
    count: int
    rate: float
    interval: tuple[float, float]


class TurnPoint(BaseModel):
    number: int
    count: int
    p50: float | None
    p90: float | None


class Figures(BaseModel):
    metrics: Summaries
    histograms: list[Histogram]
    barge_in: Curve | None
    turn_taking: list[Share]
    turns: list[TurnPoint]
    latency_parts: LatencyParts
    misheard: dict[str, list[ErrorRate]]  # by persona and by noise


def figures_of(calls: Sequence[CallResult]) -> Figures:
    values = values_by_metric(sample for call in calls for sample in call.all_samples)
    metrics = summarise(values)
    for name in ("meaningful_latency_ms", "dead_air_ms"):  # which often only time the same replies again
        if values.get(name) == values.get("response_latency_ms"):
            values.pop(name, None)
    return Figures(
        metrics=metrics,
        histograms=[_histogram(name, values[name]) for name in _DRAWN if name in values],
        barge_in=_curve(values["stop_latency_ms"]) if "stop_latency_ms" in values else None,
        turn_taking=[
            _share(label, group, rate, is_a_fault=is_a_fault)
            for name, label, group, is_a_fault in _TURN_TAKING
            if isinstance(rate := metrics.get(name), Rate)
        ],
        turns=_turns(calls),
        latency_parts=shown_parts(summarise_parts(sample for call in calls for sample in call.samples)),
        misheard=error_rates(calls),
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _histogram(metric: str, ascending: list[float]) -> Histogram:
    came = [value for value in ascending if math.isfinite(value)]
    low, high = min([0, *came[:1]]), max([100, *came[-1:]])
    widths = (step * 10**power for power in range(7) for step in (5, 10, 20, 25))
    width = next(each for each in widths if (high - low) * 1.1 / each < _BINS)
    start = math.floor(low / width) * width
    counts = [0] * (int((high * 1.1 - start) // width) + 1)
    for value in came:
        counts[int((value - start) // width)] += 1
    return Histogram(metric=metric, start_ms=start, bin_ms=width, counts=counts, never=len(ascending) - len(came))


def _curve(ascending: list[float]) -> Curve:
    came = [value for value in ascending if math.isfinite(value)]
    t90_ms = _finite(percentile(ascending, 90))
    kept = sorted({*came[:: max(1, len(came) // _CURVE_POINTS)], *came[-1:], *([] if t90_ms is None else [t90_ms])})
    points = [(value, bisect_right(came, value) / len(ascending)) for value in kept]
    return Curve(points=points, count=len(ascending), never=len(ascending) - len(came), t90_ms=t90_ms)


def _share(label: str, group: str, rate: Rate, *, is_a_fault: bool) -> Share:
    value, (low, high) = rate.rate, rate.interval
    if is_a_fault:
        value, low, high = 1 - value, 1 - high, 1 - low
    return Share(label=label, group=group, count=rate.count, rate=value, interval=(low, high))


def _turns(calls: Sequence[CallResult]) -> list[TurnPoint]:
    """Numbered by the caller's lines, so that one with no sample shifts none of the later ones."""
    by_number: dict[int, list[float]] = {}
    for call in calls:
        lines = (each for each in call.events if each.kind in ("say", "interrupt", "dtmf"))
        starts = sorted(each.start_ms for each in lines if each.start_ms is not None)
        for sample in call.samples:
            if sample.metric in ("response_latency_ms", "recovery_latency_ms"):
                number = max(1, sum(start < sample.at_ms for start in starts))
                by_number.setdefault(number, []).append(math.inf if sample.value is None else sample.value)
    return [_turn_point(number, sorted(found)) for number, found in sorted(by_number.items())[:_MAX_TURNS]]


def _turn_point(number: int, ascending: list[float]) -> TurnPoint:
    p50, p90 = _finite(percentile(ascending, 50)), _finite(percentile(ascending, 90))
    return TurnPoint(number=number, count=len(ascending), p50=p50, p90=p90)
