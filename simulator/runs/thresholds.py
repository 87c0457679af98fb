"""Judges thresholds over a run's calls."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from simulator.recorded.lines import LOST_SOUND_MS
from simulator.runs.backend_scores import is_settled_by_a_few, scores_for
from simulator.runs.result import CallResult, ThresholdResult
from simulator.scoring.metrics.trials import trial_content
from simulator.scoring.records import Sample
from simulator.scoring.statistics import judge_rule, samples_needed, values_by_metric
from simulator.spec.backends import SCORE_PREFIX
from simulator.spec.threshold import Rule


def judge_scores(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> list[str]:
    """Fills in those on a backend's score, and returns warnings. The few that came do not speak for the rest."""
    warnings = []
    for threshold in (each for each in thresholds if each.metric.startswith(SCORE_PREFIX)):
        by_call = [scores_for(threshold.metric, call.deliveries) for call in calls if call.counted]
        rule, scores = Rule.parse(threshold.rule), sorted(score for each in by_call for score in each)
        (threshold.value, threshold.verdict), threshold.count = judge_rule(rule, scores), len(scores)
        where = f"{threshold.scenario}: " if threshold.scenario else ""
        if unscored := by_call.count([]):
            came = sorted({name for call in calls for name in call.backend_scores})[:20]
            others = f" These came: {', '.join(came)}." if came and not scores else ""
            warnings.append(f"{where}{unscored} of {len(by_call)} calls got no {threshold.metric} in time.{others}")
            stands = threshold.verdict == "fail" and is_settled_by_a_few(rule)
            if unscored / len(by_call) > allowed and not stands:
                threshold.verdict = "inconclusive"
        if any(len(each) > 1 for each in by_call):
            warnings.append(f"{where}{threshold.metric} came from several backends. Write backend.BACKEND.NAME.")
    return list(dict.fromkeys(warnings))


def doubt_unjudged_content(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> None:
    """The few trials that need no judge do not speak for the rest."""
    marks = [trial.content for call in calls for trial in call.trials if trial.content]
    for threshold in thresholds:
        if threshold.metric == trial_content.name and marks.count("not_judged") > allowed * len(marks):
            threshold.verdict = "inconclusive"


def fail_on_lower_bounds(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult]) -> None:
    """With nothing else to go by, they can break an upper limit, and can keep none."""
    for threshold in (each for each in thresholds if each.value is None and each.verdict == "inconclusive"):
        own = (each for call in calls for each in call.all_samples if each.metric == threshold.metric)
        rule, bounds = Rule.parse(threshold.rule), sorted(each.value or 0 for each in own if each.is_lower_bound)
        value, verdict = judge_rule(rule, bounds)
        if verdict == "fail" and rule.statistic != "count" and not rule.holds(math.inf):
            threshold.value, threshold.verdict, threshold.count = value, verdict, len(bounds)


def doubt_hidden_line_ends(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult]) -> None:
    """Noise behind a recorded caller makes a reply read late, which must not decide a threshold."""
    samples = [each for call in calls if call.end_reason == "recording_ended" for each in call.samples]
    soonest, latest = (values_by_metric(_at_its_limit(each, is_late) for each in samples) for is_late in (False, True))
    for threshold in (each for each in thresholds if each.metric in soonest):
        rule = Rule.parse(threshold.rule)
        if judge_rule(rule, soonest[threshold.metric])[1] != judge_rule(rule, latest[threshold.metric])[1]:
            threshold.verdict = "inconclusive"


def _at_its_limit(sample: Sample, is_late: bool) -> Sample:
    """A lost sound only ever lengthens a latency."""
    if sample.value is None or (uncertainty_ms := sample.uncertainty_ms or 0) < LOST_SOUND_MS:
        return sample
    return sample.model_copy(
        update={"value": sample.value + (uncertainty_ms - LOST_SOUND_MS if is_late else -uncertainty_ms)}
    )


def judge_thresholds(
    scenario: str | None,
    thresholds: Mapping[str, list[str]],
    values: Mapping[str, list[float]],
    reasons: Mapping[str, str],
) -> list[ThresholdResult]:
    results = []
    for metric, rules in thresholds.items():
        for rule in rules:
            found = values.get(metric, [])
            value, verdict = judge_rule(Rule.parse(rule), found)
            results.append(
                ThresholdResult(
                    scenario=scenario,
                    metric=metric,
                    rule=rule,
                    value=value,
                    verdict=verdict,
                    count=len(found),
                    reason=reasons.get(metric),
                )
            )
    return results


def thin_percentiles(thresholds: Iterable[ThresholdResult]) -> Iterator[str]:
    for threshold in thresholds:
        needed = samples_needed(Rule.parse(threshold.rule))
        if 0 < threshold.count < needed:
            where = f"{threshold.scenario}: " if threshold.scenario else ""
            yield (
                f"{where}{threshold.metric}: {threshold.rule} rests on too few samples. It has {threshold.count}, "
                f"and this percentile needs at least {needed}. Repeat the call more often."
            )
