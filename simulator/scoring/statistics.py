"""Summaries of many samples, and thresholds on them. A sample that never came counts as infinity."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product
from statistics import fmean

from pydantic import BaseModel

from simulator.scoring.metrics import all_metrics, replies
from simulator.scoring.records import Finding, Sample, Verdict
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.errors import unknown
from simulator.spec.scenario.threshold import Threshold

ORDINARY_UNCERTAINTY_MS = 250  # noise, or a room's jitter buffer on a healthy machine, leaves a time surer than this

_Z_95 = 1.959964
_REPLY_LATENCIES = (replies.response_latency_ms, replies.meaningful_latency_ms, replies.recovery_latency_ms)
_MAY_BE_NEGATIVE = {each.name for each in (*_REPLY_LATENCIES, replies.latency_drift_ms)}


class Distribution(BaseModel):
    unit: str
    count: int
    missing: int
    min: float | None
    p50: float | None
    p90: float | None
    p95: float | None
    max: float | None
    avg: float | None


class Rate(BaseModel):
    count: int
    rate: float
    interval: tuple[float, float]


Summaries = dict[str, Distribution | Rate]


def values_by_metric(samples: Iterable[Sample]) -> dict[str, list[float]]:
    """In ascending order. A metric that has nothing but lower bounds has no values."""
    values: dict[str, list[float]] = {name: [] for name in all_metrics()}
    bounds: dict[str, list[float]] = {}
    for sample in samples:
        kept = bounds if sample.is_lower_bound else values
        kept.setdefault(sample.metric, []).append(math.inf if sample.value is None else sample.value)
    return {name: with_lower_bounds(sorted(found), bounds.get(name, [])) for name, found in values.items() if found}


def range_of(sample: Sample) -> tuple[float, float]:
    """The least and the most that it may truly be. A rate's sample has an uncertainty only if it may be 0 or 1."""
    value = math.inf if sample.value is None else sample.value
    if sample.uncertainty_ms is None:
        return value, value
    if (metric := all_metrics().get(sample.metric)) and metric.unit == "rate":
        return 0, 1
    lowest = -math.inf if sample.metric in _MAY_BE_NEGATIVE else min(value, 0)
    return max(lowest, value - sample.uncertainty_ms), value + sample.uncertainty_ms


def with_lower_bounds(ascending: list[float], bounds: Iterable[float]) -> list[float]:
    """Kaplan and Meier's estimate, as one value for each sample. A bound counts as any of the values above it.

    One that is above them all counts as itself, and one that is below them all says nothing.
    """
    useful = [bound for bound in bounds if bound > ascending[0]]
    if not useful:
        return ascending
    ordered = sorted([(value, False) for value in ascending] + [(bound, bound <= ascending[-1]) for bound in useful])
    count, above = len(ordered), 1.0
    estimate: list[float] = []
    for place, (value, is_passed_on) in enumerate(ordered):
        if not is_passed_on or place == count - 1:
            above *= 1 - 1 / (count - place)
            estimate += [value] * (math.floor((1 - above) * count + 1e-9) - len(estimate))
    return estimate


def summarise(values: dict[str, list[float]]) -> Summaries:
    units = {name: metric.unit for name, metric in all_metrics().items()}
    units |= {name: "score" for name in values if name.startswith(SCORE_PREFIX)}
    return {
        name: _rate(found) if units[name] == "rate" else distribution(found, units[name])
        for name, found in values.items()
        if name in units
    }


def judge_rule(rule: Threshold, ascending: Sequence[float]) -> tuple[float | None, Verdict]:
    if not ascending:
        return None, "inconclusive"
    named = {"min": ascending[0], "med": percentile(ascending, 50), "max": ascending[-1], "count": len(ascending)}
    if rule.statistic == "p":
        named["p"] = percentile(ascending, rule.percentile)
    value = named.get(rule.statistic, fmean(ascending))
    return _shown(value, 4), "pass" if math.isfinite(value) and rule.holds(value) else "fail"


def breaches(samples: Iterable[Sample], limits: Iterable[tuple[str, str]], known: Sequence[Finding]) -> list[Finding]:
    """A finding for each sample beyond a threshold's limit, unless it has one already.

    One that may yet be within the limit is not the agent's.
    """
    seen = {(finding.metric, finding.at_ms) for finding in known}
    faults_at = {finding.at_ms for finding in known if finding.is_fault}
    found, limits = [], list(limits)
    for (name, rule), sample in product(limits, samples):
        if sample.metric != name or (name, sample.at_ms) in seen:
            continue
        is_already_a_fault = sample.value is None and sample.at_ms in faults_at
        is_within = sample.value is not None and Threshold.parse(rule).holds(sample.value)
        may_be_within = sample.is_lower_bound and Threshold.parse(rule).holds(math.inf)
        if is_already_a_fault or is_within or may_be_within:
            continue
        metric = all_metrics()[name]
        blame, message = metric.blames, f"{metric.tell(sample.value)} The threshold is {name}: {rule}"
        if sample.value is not None and any(map(Threshold.parse(rule).holds, range_of(sample))):
            others = (Threshold.parse(each) for other, each in limits if other == name)
            is_beyond_another = any(not any(map(each.holds, range_of(sample))) for each in others)
            if is_beyond_another and not sample.is_lower_bound:
                continue
            blame = "simulator"
            message += f". That is too close to tell, since the time may be off by {sample.uncertainty_ms:.0f} ms."
        seen.add((name, sample.at_ms))
        found.append(Finding(blame=blame, at_ms=sample.at_ms, message=message, step=sample.step, metric=name))
    return found


def samples_needed(rule: Threshold) -> int:
    """The fewest samples for this rule. With fewer, a percentile is only an extreme, or a median one of two."""
    percent = {"p": rule.percentile, "med": 50}.get(rule.statistic, 100)
    tail = min(Fraction(str(percent)), 100 - Fraction(str(percent)))
    return max(3, math.ceil(100 / tail)) if tail else 0


def threshold_error(metric: str, rule: Threshold) -> str | None:
    """Why a threshold cannot be judged, if so."""
    if metric.startswith(SCORE_PREFIX) and metric != SCORE_PREFIX:
        return None
    if metric not in all_metrics():
        return unknown("metric", metric, all_metrics())
    if all_metrics()[metric].unit == "rate" and rule.statistic not in ("rate", "count"):
        return f"{metric} is a rate. Write a rule like rate>=0.95."
    if all_metrics()[metric].unit != "rate" and rule.statistic == "rate":
        return f"{metric} is not a rate. Write a rule like p(90)<600."
    return None


def percentile(ascending: Sequence[float], percent: float) -> float:
    """Nearest-rank. The fraction is exact, since 0.07 * 100 is a little over 7 in floating point."""
    return ascending[max(1, math.ceil(Fraction(str(percent)) * len(ascending) / 100)) - 1]


def _shown(value: float, digits: int = 3) -> float | None:
    return round(value, digits) if math.isfinite(value) else None


def distribution(ascending: list[float], unit: str) -> Distribution:
    return Distribution(
        unit=unit,
        count=len(ascending),
        missing=ascending.count(math.inf),
        min=_shown(ascending[0]),
        p50=_shown(percentile(ascending, 50)),
        p90=_shown(percentile(ascending, 90)),
        p95=_shown(percentile(ascending, 95)),
        max=_shown(ascending[-1]),
        avg=_shown(fmean(ascending)),
    )


def _rate(values: list[float]) -> Rate:
    count, rate = len(values), fmean(values)
    return Rate(count=count, rate=round(rate, 4), interval=wilson_interval(rate, count))


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest for few samples and for rates near 0 or 1."""
    weight = _Z_95**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return round(max(0.0, centre - reach), 4), round(min(1.0, centre + reach), 4)
