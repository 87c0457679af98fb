"""The calls that a run failed on, though each may pass by itself: those beyond a failed threshold or the baseline."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from simulator.experiments.compare.samples import MISSING, known_samples
from simulator.runs.results.backend_scores import scores_for
from simulator.runs.results.result import CallResult, Change, RunResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Sample
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.scenario.threshold import Threshold

# What every report shows for a call, worst first. It is the call's verdict, unless the run failed on that call.
CallStatus = Literal["fail", "broke_threshold", "worse_than_baseline", "error", "inconclusive", "pass"]


class Breach(NamedTuple):
    """A call's worst sample beyond one limit."""

    call: str
    at_ms: float
    value: float | None  # None: it never came
    limit: ThresholdResult | Change


def breaches_by_call(result: RunResult) -> dict[str, list[Breach]]:
    limits: list[ThresholdResult | Change] = [*result.thresholds, *(result.baseline.changes if result.baseline else ())]
    found = (each for limit in limits for each in breaches_of(result, limit))
    return dict(map_reduce(found, lambda each: each.call))


def call_statuses(result: RunResult) -> dict[str, CallStatus]:
    """By the call's id."""
    breaches = breaches_by_call(result)
    return {call.id: _status(call, breaches.get(call.id, [])) for call in result.calls}


def _status(call: CallResult, breaches: Sequence[Breach]) -> CallStatus:
    if call.verdict == "fail" or not breaches:
        return call.verdict
    return (
        "broke_threshold"
        if any(isinstance(each.limit, ThresholdResult) for each in breaches)
        else "worse_than_baseline"
    )


def breaches_of(result: RunResult, limit: ThresholdResult | Change) -> list[Breach]:
    """One for each call, the worst first. None unless that threshold failed, or that figure got worse."""
    has_failed = limit.verdict == "fail" if isinstance(limit, ThresholdResult) else limit.outcome == "worse"
    if result.experiment or not has_failed:
        return []
    calls = [call for call in result.calls if limit.scenario in (None, call.scenario)]
    found = _beyond(limit, calls) if isinstance(limit, ThresholdResult) else _worse(limit, calls)
    return [breach for _, breach in sorted(found, key=lambda pair: -pair[0])]


def _beyond(threshold: ThresholdResult, calls: Sequence[CallResult]) -> Iterator[tuple[float, Breach]]:
    rule = Threshold.parse(threshold.rule)
    if rule.statistic == "count":
        return

    def is_beyond(sample: Sample) -> bool:
        if sample.value is None:  # which also fails a lower limit, if the figure itself is then "never"
            return threshold.value is None or not rule.holds(math.inf)
        return not rule.holds(sample.value) and not (sample.is_lower_bound and rule.holds(math.inf))

    sign = 1 if rule.comparison.startswith("<") else -1
    for call in calls:
        if own := list(filter(is_beyond, _samples(call, threshold.metric))):
            worst = max(own, key=lambda each: _size(each, sign))
            yield _size(worst, sign), Breach(call.id, worst.at_ms, worst.value, threshold)


def _samples(call: CallResult, metric: str) -> list[Sample]:
    if metric.startswith(SCORE_PREFIX):
        scores = scores_for(metric, call.deliveries) if call.counted else []
        return [Sample(metric=metric, value=score, at_ms=0, step=None) for score in scores]
    # Another attempt's times are not in this recording.
    others = (each.model_copy(update={"at_ms": 0}) for each in call.all_samples[len(call.samples) :])
    return [each for each in (*call.samples, *others) if each.metric == metric]


def _worse(change: Change, calls: Sequence[CallResult]) -> Iterator[tuple[float, Breach]]:
    """A call is worse if it is nearer to this run's figure than to the baseline's."""
    metric, before, after = (
        all_metrics().get(change.metric.removesuffix(MISSING)),
        change.before or 0,
        change.after or 0,
    )
    sign = 1 if after > before else -1
    for call in calls if metric else ():
        assert metric
        own = known_samples(call.samples, metric)
        if change.metric.endswith(MISSING):
            values = [float(each.value is None) for each in own]
        else:
            own = [each for each in own if each.value is not None]
            values = [each.value or 0 for each in own]
        if values and sign * (fmean(values) - (before + after) / 2) > 0:
            worst = max(own, key=lambda each: _size(each, sign))
            yield _size(worst, sign), Breach(call.id, worst.at_ms, worst.value, change)


def _size(sample: Sample, sign: int) -> float:
    return math.inf if sample.value is None else sign * sample.value
