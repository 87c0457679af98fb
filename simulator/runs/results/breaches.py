"""The calls that a run failed on, though each may pass by itself: those beyond a failed threshold or the baseline."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from more_itertools import map_reduce

from simulator.experiments.compare.samples import MISSING, known_samples
from simulator.runs.results.backend_scores import scores_for
from simulator.runs.results.result import CallResult, Change, RunResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Sample
from simulator.scoring.statistics import judge_rule, values_by_metric
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.scenario.threshold import Threshold

# What every report shows for a call, worst first. It is the call's verdict, unless the run failed on that call.
CallStatus = Literal["fail", "broke_threshold", "worse_than_baseline", "error", "inconclusive", "pass"]
Limit = ThresholdResult | Change


class Breach(NamedTuple):
    """A call's worst sample beyond one limit."""

    call: str
    sample: Sample
    limit: Limit

    @property
    def at_ms(self) -> float:
        return self.sample.at_ms

    @property
    def value(self) -> float | None:
        """None: it never came."""
        return self.sample.value


def failed_limits(result: RunResult) -> list[Limit]:
    """An experiment's are on its probes, and on none of its calls."""
    limits: list[Limit] = [*result.thresholds, *(result.baseline.changes if result.baseline else ())]
    return [] if result.experiment else list(filter(_has_failed, limits))


def _has_failed(limit: Limit) -> bool:
    return limit.verdict == "fail" if isinstance(limit, ThresholdResult) else limit.outcome == "worse"


def breaches_by_call(result: RunResult) -> dict[str, list[Breach]]:
    found = (each for limit in failed_limits(result) for each in breaches_of(result, limit))
    return dict(map_reduce(found, lambda each: each.call))


def call_statuses(result: RunResult) -> dict[str, CallStatus]:
    """By the call's id."""
    breaches = breaches_by_call(result)
    return {call.id: status_of(call, breaches.get(call.id, [])) for call in result.calls}


def scenario_statuses(result: RunResult) -> dict[str, CallStatus]:
    """The worst first. A scenario's own verdict knows nothing of the baseline, or of a threshold on the whole run."""
    statuses, rank = call_statuses(result), get_args(CallStatus).index
    found: dict[str, CallStatus] = {each.name: each.verdict for each in result.scenarios}
    for call in result.calls:
        if statuses[call.id] != call.verdict and call.scenario in found:
            found[call.scenario] = min(found[call.scenario], statuses[call.id], key=rank)
    return dict(sorted(found.items(), key=lambda each: rank(each[1])))


def status_of(call: CallResult, breaches: Sequence[Breach]) -> CallStatus:
    """`breaches` are the call's own."""
    if call.verdict == "fail" or not breaches:
        return call.verdict
    is_beyond_a_threshold = any(isinstance(each.limit, ThresholdResult) for each in breaches)
    return "broke_threshold" if is_beyond_a_threshold else "worse_than_baseline"


def without_a_finding(call: CallResult, breaches: Sequence[Breach]) -> list[Breach]:
    """A limit on a median, and a baseline, give no call a finding."""
    found = {(each.metric, each.at_ms) for each in call.findings}
    return [each for each in breaches if (each.limit.metric, each.at_ms) not in found]


def breaches_of(result: RunResult, limit: Limit) -> list[Breach]:
    """One for each call, the worst first. Empty unless that threshold failed, or that figure got worse."""
    if result.experiment or not _has_failed(limit):
        return []
    found, sign = filter(None, (breach_by(call, limit) for call in result.calls)), _sign(limit)
    return sorted(found, key=lambda each: -_size(each.sample, sign))


def breach_by(call: CallResult, limit: Limit) -> Breach | None:
    """Takes the limit as failed."""
    if limit.scenario not in (None, call.scenario):
        return None
    own = _samples(call, limit)
    beyond = _beyond(limit, own) if isinstance(limit, ThresholdResult) else _worse(limit, own)
    sign = _sign(limit)
    return Breach(call.id, max(beyond, key=lambda each: _size(each, sign)), limit) if beyond else None


def fails_without(result: RunResult, limit: Limit, is_left_out: Callable[[str, Sample], bool]) -> bool:
    """Whether it would still fail without some samples. `is_left_out` takes a call's id, and a sample."""
    calls = (call for call in result.calls if limit.scenario in (None, call.scenario))
    rest = [each for call in calls for each in _samples(call, limit) if not is_left_out(call.id, each)]
    if isinstance(limit, Change):
        return bool(_worse(limit, rest))
    return judge_rule(Threshold.parse(limit.rule), values_by_metric(rest).get(limit.metric, []))[1] == "fail"


def _samples(call: CallResult, limit: Limit) -> list[Sample]:
    if isinstance(limit, Change):
        metric = all_metrics().get(limit.metric.removesuffix(MISSING))
        return known_samples(call.samples, metric) if metric else []
    if limit.metric.startswith(SCORE_PREFIX):
        scores = scores_for(limit.metric, call.deliveries) if call.counted else []
        return [Sample(metric=limit.metric, value=score, at_ms=0, step=None) for score in scores]
    # Another attempt's times are not in this recording.
    others = (each.model_copy(update={"at_ms": 0}) for each in call.all_samples[len(call.samples) :])
    return [each for each in (*call.samples, *others) if each.metric == limit.metric]


def _beyond(threshold: ThresholdResult, samples: list[Sample]) -> list[Sample]:
    rule = Threshold.parse(threshold.rule)

    def is_beyond(sample: Sample) -> bool:
        if sample.value is None:  # which also fails a lower limit, if the figure itself is then "never"
            return threshold.value is None or not rule.holds(math.inf)
        return not rule.holds(sample.value) and not (sample.is_lower_bound and rule.holds(math.inf))

    return [] if rule.statistic == "count" else list(filter(is_beyond, samples))


def _worse(change: Change, samples: list[Sample]) -> list[Sample]:
    """All of them if their mean is nearer to this run's figure than to the baseline's, and else none."""
    if change.metric.endswith(MISSING):
        values = [float(each.value is None) for each in samples]
    else:
        samples = [each for each in samples if each.value is not None]
        values = [each.value or 0 for each in samples]
    halfway = ((change.before or 0) + (change.after or 0)) / 2
    return samples if values and _sign(change) * (fmean(values) - halfway) > 0 else []


def _sign(limit: Limit) -> int:
    """1 if more is worse."""
    is_high = "<" in limit.rule if isinstance(limit, ThresholdResult) else (limit.after or 0) > (limit.before or 0)
    return 1 if is_high else -1


def _size(sample: Sample, sign: int) -> float:
    return math.inf if sample.value is None else sign * sample.value
