"""Judges thresholds over a run's calls."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from simulator.analysis.recordings.steps import LOST_SOUND_MS
from simulator.languages.metric_rules import lacking_rule
from simulator.runs.results.backend_scores import is_settled_by_a_few, reasons_for_no_score, scores_for
from simulator.runs.results.result import CallResult, Criteria, ThresholdResult
from simulator.scoring.metrics.trials import trial_content
from simulator.scoring.records import Sample
from simulator.scoring.statistics import judge_rule, range_of, samples_needed, values_by_metric
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.scenario.threshold import Threshold

_FROM_A_LINES_END = ("response_latency_ms", "meaningful_latency_ms", "recovery_latency_ms", "dead_air_ms")


def judge_thresholds(
    scenario: str | None, criteria: Criteria, calls: Sequence[CallResult], values: Mapping[str, list[float]]
) -> tuple[list[ThresholdResult], list[str]]:
    """For a scenario, or for the whole run if that is None. Returns warnings too. Each step may change a verdict."""
    judged = []
    for metric, rules in criteria.thresholds.items():
        found, reason = values.get(metric, []), criteria.reasons.get(metric)
        for rule in rules:
            value, verdict = judge_rule(Threshold.parse(rule), found)
            outcome = {"value": value, "verdict": verdict, "count": len(found)}
            judged.append(ThresholdResult(scenario=scenario, metric=metric, rule=rule, reason=reason, **outcome))
    warnings = _judge_scores(judged, calls, criteria.max_unmeasured)
    _doubt_unjudged_content(judged, calls, criteria.max_unmeasured)
    warnings += _doubt_uncertain_figures(judged, calls)
    _fail_on_lower_bounds(judged, calls)
    _doubt_what_a_language_lacks(judged, calls)
    return judged, warnings


def _judge_scores(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> list[str]:
    """Judges the thresholds on backends' scores, and returns warnings. Too many missing scores are inconclusive."""
    warnings = []
    for threshold in (each for each in thresholds if each.metric.startswith(SCORE_PREFIX)):
        by_call = [scores_for(threshold.metric, call.deliveries) for call in calls if call.counted]
        rule, scores = Threshold.parse(threshold.rule), sorted(score for each in by_call for score in each)
        (threshold.value, threshold.verdict), threshold.count = judge_rule(rule, scores), len(scores)
        where = f"{threshold.scenario}: " if threshold.scenario else ""
        if unscored := by_call.count([]):
            came = sorted({name for call in calls for name in call.backend_scores})[:20]
            others = f" These came: {', '.join(came)}." if came and not scores else ""
            why = _why_unscored(threshold.metric, calls) or f" in time.{others}"
            warnings.append(f"{where}{unscored} of {len(by_call)} calls got no {threshold.metric}{why}")
            stands = threshold.verdict == "fail" and is_settled_by_a_few(rule)
            if unscored / len(by_call) > allowed and not stands:
                threshold.verdict = "inconclusive"
        if any(len(each) > 1 for each in by_call):
            warnings.append(f"{where}{threshold.metric} came from several backends. Write backend.BACKEND.NAME.")
    return list(dict.fromkeys(warnings))


def _why_unscored(metric: str, calls: Sequence[CallResult]) -> str:
    """Empty if no backend said why."""
    lacking = (call.deliveries for call in calls if call.counted and not scores_for(metric, call.deliveries))
    reasons = Counter(" and ".join(reasons_for_no_score(metric, each)) for each in lacking)
    counts = (f" For {count}, {why or 'none came in time'}." for why, count in reasons.most_common())
    return "." + "".join(counts) if any(reasons) else ""


def _doubt_unjudged_content(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> None:
    """A threshold on content is inconclusive if too many trials had no judge."""
    marks = [trial.content for call in calls for trial in call.trials if trial.content]
    for threshold in thresholds:
        if threshold.metric == trial_content.name and marks.count("not_judged") > allowed * len(marks):
            threshold.verdict = "inconclusive"


def _doubt_what_a_language_lacks(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult]) -> None:
    """Calls that could give no sample must not pass on those of another language, or on a count of none."""
    for threshold in thresholds:
        unsampled = (call for call in calls if all(each.metric != threshold.metric for each in call.all_samples))
        lack = lacking_rule(threshold.metric, (call.language for call in unsampled))
        if lack and (threshold.verdict != "fail" or not threshold.count):
            threshold.verdict, threshold.lacks = "inconclusive", lack


def _fail_on_lower_bounds(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult]) -> None:
    """Samples that say only "at least this long" can fail an upper limit, and cannot pass one."""
    for threshold in (each for each in thresholds if each.value is None and each.verdict == "inconclusive"):
        own = [each for call in calls for each in call.all_samples if each.metric == threshold.metric]
        rule, bounds = Threshold.parse(threshold.rule), [each for each in own if each.is_lower_bound]
        is_broken = judge_rule(rule, sorted(range_of(each)[0] for each in bounds))[1] == "fail"
        if is_broken and rule.statistic != "count" and not rule.holds(math.inf):
            threshold.value, _ = judge_rule(rule, sorted(each.value or 0 for each in bounds))
            threshold.verdict, threshold.count = "fail", len(bounds)


def _doubt_uncertain_figures(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult]) -> Iterator[str]:
    """A rule must come out the same with every sample at its least, and at its most. Yields why one does not."""
    for threshold in (each for each in thresholds if each.verdict != "inconclusive" and "count" not in each.rule):
        rule, metric = Threshold.parse(threshold.rule), threshold.metric
        ends = [_ends_of(each, call) for call in calls for each in call.all_samples if each.metric == metric]
        judged = [judge_rule(rule, values_by_metric(side).get(metric, [])) for side in zip(*ends, strict=True)]
        if any(verdict != threshold.verdict for _, verdict in judged):
            threshold.verdict = "inconclusive"
            least, most = ("never" if value is None else f"{value:g}" for value, _ in judged)
            where = f"{threshold.scenario}: " if threshold.scenario else ""
            yield (
                f"{where}{metric}: {threshold.rule} is too close to tell. "
                f"Within the uncertainty of its samples, the figure is anything from {least} to {most}."
            )


def _ends_of(sample: Sample, call: CallResult) -> tuple[Sample, Sample]:
    if sample.value is None or sample.uncertainty_ms is None:
        return sample, sample
    least, most = range_of(sample)
    if call.end_reason == "recording_ended" and sample.metric in _FROM_A_LINES_END:
        most -= LOST_SOUND_MS * (sample.uncertainty_ms >= LOST_SOUND_MS)  # which only ever lengthens it
    return sample.model_copy(update={"value": least}), sample.model_copy(update={"value": most})


def thin_percentiles(thresholds: Iterable[ThresholdResult]) -> Iterator[str]:
    for threshold in thresholds:
        needed = samples_needed(Threshold.parse(threshold.rule))
        if 0 < threshold.count < needed:
            where = f"{threshold.scenario}: " if threshold.scenario else ""
            yield (
                f"{where}{threshold.metric}: {threshold.rule} rests on too few samples. It has {threshold.count}, "
                f"and this percentile needs at least {needed}. Repeat the call more often."
            )
