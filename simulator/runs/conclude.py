"""Judges a run from its calls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from simulator.runs.backend_scores import is_settled_by_a_few, score_samples, scores_for
from simulator.runs.baseline import compare_with_baseline
from simulator.runs.load import judge_load
from simulator.runs.plan import Plan
from simulator.runs.result import (
    CallResult,
    LoadProfile,
    RunResult,
    ScenarioResult,
    Slice,
    Status,
    Terms,
    ThresholdResult,
)
from simulator.runs.suites import suite_tables
from simulator.scoring.metrics import BY_SCENARIO_ONLY
from simulator.scoring.metrics.trials import trial_content
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import judge_rule, samples_needed, summarise, values_by_metric
from simulator.spec.backends import SCORE_PREFIX
from simulator.spec.threshold import Rule

_PRECEDENCE: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")


def unconcluded(plan: Plan, status: Status, calls: Sequence[CallResult] = ()) -> RunResult:
    return RunResult(
        id=plan.id,
        status=status,
        seed=plan.seed,
        target=plan.target,
        labels=plan.options.labels,
        schedule=plan.schedule,
        named_by=plan.named_by,
        target_params=plan.target_params,
        is_target_shortened=plan.is_target_shortened,
        created_at=plan.created_at,
        planned_calls=plan.size,
        calls=list(calls),
    )


def conclude(
    plan: Plan,
    calls: Sequence[CallResult],
    *,
    cancelled: bool = False,
    error: str | None = None,
    warnings: Iterable[str] = (),
    baseline: RunResult | None = None,
) -> RunResult:
    result = unconcluded(plan, "cancelled" if cancelled else "finished", calls)
    result.error, result.warnings = error, list(dict.fromkeys(warnings))
    terms = plan.terms
    if plan.load:  # it was planned by the clock
        placed, result.planned_calls = Counter(call.scenario for call in calls), len(calls)
        terms = {name: own.model_copy(update={"planned_calls": placed[name]}) for name, own in terms.items()}
    return judge_run(result, terms, plan.options.thresholds, baseline, plan.load)


def judge_run(
    result: RunResult,
    terms: Mapping[str, Terms],
    thresholds: Mapping[str, list[str]],
    baseline: RunResult | None,
    load: LoadProfile | None = None,
) -> RunResult:
    """Fills in a result that has its calls. `terms` are by scenario, and `thresholds` are of the whole run."""
    for name, own_terms in terms.items():
        calls = [call for call in result.calls if call.scenario == name]
        values = _values_of(calls)
        judged = _judge_thresholds(name, own_terms.thresholds, values, own_terms.reasons)
        result.warnings += _judge_scores(judged, calls, own_terms.max_unmeasured)
        _doubt_unjudged_content(judged, calls, own_terms.max_unmeasured)
        reason = _too_little_measured(own_terms, calls)
        verdicts = [threshold.verdict for threshold in judged]
        verdicts += [call.verdict for call in calls if call.verdict != "inconclusive"]
        verdict = first_that_applies([*verdicts, "inconclusive" if reason else "pass"])
        reason = reason if verdict == "inconclusive" else None
        result.scenarios.append(
            ScenarioResult(
                name=name,
                verdict=verdict,
                reason=reason,
                metrics=summarise(values),
                breakdown=_breakdown(own_terms, calls),
                terms=own_terms,
            )
        )
        result.thresholds += judged
        result.warnings += _blind_spots(name, own_terms, calls)
    values = _values_of(result.calls)
    judged = _judge_thresholds(None, thresholds, values, {})
    allowed = min((each.max_unmeasured for each in terms.values()), default=0)
    result.warnings += _judge_scores(judged, result.calls, allowed)
    _doubt_unjudged_content(judged, result.calls, allowed)
    result.thresholds += judged
    result.metrics = summarise({name: found for name, found in values.items() if name not in BY_SCENARIO_ONLY})
    result.suites = suite_tables(terms, result.calls)
    result.warnings += _thin_percentiles(result.thresholds)
    if bound_ms := max((call.health.line_uncertainty_ms for call in result.calls if call.counted), default=0):
        result.warnings.append(
            f"This line's own buffer hides when audio arrives. Times may be off by {bound_ms:.0f} ms."
        )
    verdicts = [scenario.verdict for scenario in result.scenarios] + [rule.verdict for rule in result.thresholds]
    if baseline:
        result.baseline = compare_with_baseline(result, baseline)
        verdicts.append(result.baseline.verdict)
    if load:
        result.load = judge_load(load, result.calls)
        verdicts.append("inconclusive" if result.load.reason else "pass")
    verdicts.append("error" if result.error else "inconclusive" if result.status == "cancelled" else "pass")
    result.verdict, result.ended_at = first_that_applies(verdicts), datetime.now(UTC)
    return result


def _values_of(calls: Sequence[CallResult]) -> dict[str, list[float]]:
    return values_by_metric(sample for call in calls for sample in (*call.samples, *score_samples(call)))


def _judge_scores(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> list[str]:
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


def _doubt_unjudged_content(thresholds: Iterable[ThresholdResult], calls: Sequence[CallResult], allowed: float) -> None:
    """The few trials that need no judge do not speak for the rest."""
    marks = [trial.content for call in calls for trial in call.trials if trial.content]
    for threshold in thresholds:
        if threshold.metric == trial_content.name and marks.count("not_judged") > allowed * len(marks):
            threshold.verdict = "inconclusive"


def _slices(terms: Terms, calls: Sequence[CallResult]) -> Iterator[tuple[str, str, list[CallResult]]]:
    for name, values in terms.matrix.items():
        by_value: dict[str, list[CallResult]] = {value: [] for value in values}
        for call in calls:
            by_value[call.params[name]].append(call)
        yield from ((name, value, own) for value, own in by_value.items())


def _breakdown(terms: Terms, calls: Sequence[CallResult]) -> dict[str, dict[str, Slice]]:
    found: dict[str, dict[str, Slice]] = {name: {} for name in terms.matrix}
    for name, value, own in _slices(terms, calls):
        metrics = summarise(_values_of(own))
        clean = sum(call.verdict == "pass" and not call.misses for call in own)
        found[name][value] = Slice(calls=Counter(call.verdict for call in own), clean=clean, metrics=metrics)
    return found


def _blind_spots(scenario: str, terms: Terms, calls: Sequence[CallResult]) -> Iterator[str]:
    counted = [call for call in calls if call.counted]
    for name, value, own in _slices(terms, counted) if counted else ():
        if not own or terms.cues.keys() - _measured_cues(own):
            yield f"{scenario}: with {name}={value}, {'a cue was never' if own else 'no call was'} measured."


def first_that_applies(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_PRECEDENCE.index)


def _judge_thresholds(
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


def _thin_percentiles(thresholds: Iterable[ThresholdResult]) -> Iterator[str]:
    for threshold in thresholds:
        needed = samples_needed(Rule.parse(threshold.rule))
        if 0 < threshold.count < needed:
            where = f"{threshold.scenario}: " if threshold.scenario else ""
            yield (
                f"{where}{threshold.metric}: {threshold.rule} rests on too few samples. It has {threshold.count}, "
                f"and this percentile needs at least {needed}. Repeat the call more often."
            )


def _too_little_measured(terms: Terms, calls: Sequence[CallResult]) -> str | None:
    """A gate must not be flaky, so a few unmeasured calls or cues are let through."""
    allowed, planned = f"max_unmeasured is {terms.max_unmeasured * 100:g}%", terms.planned_calls
    counted = [call for call in calls if call.counted]
    if not counted:
        return "No call was measured."
    if (planned - len(counted)) / planned > terms.max_unmeasured:
        return f"{planned - len(counted)} of {planned} calls were not measured, and {allowed}."
    if reason := _too_few_trials(counted, terms.max_unmeasured):
        return reason
    if not (terms.cues or terms.protocols) and any(call.verdict == "inconclusive" for call in counted):
        return "Not every interruption could be measured."  # of a recording, whose cues nobody planned
    measured = _measured_cues(counted)
    for step, cue in terms.cues.items():
        if not measured[step]:
            return f"The {cue} (step {step}) was never measured."
    owed = len(terms.cues) * len(counted)
    if owed and (missed := owed - sum(measured[step] for step in terms.cues)) / owed > terms.max_unmeasured:
        return f"{missed} of {owed} cues were not measured, and {allowed}."
    return None


def _too_few_trials(calls: Sequence[CallResult], allowed: float) -> str | None:
    """What only lacks a judge is left out, unless there is nothing else."""
    trials = [trial for call in calls for trial in call.trials]
    tries = [(each.name, each.is_measured) for each in trials if (each.timing or each.content) != "not_judged"]
    if trials and not tries:
        return "Its trials need a judge, and there is none."
    tries += [(f"The revision (step {each.step})", bool(each.outcome)) for call in calls for each in call.revisions]
    measured = {name for name, is_measured in tries if is_measured}
    if never := next((name for name, _ in tries if name not in measured), None):
        return f"{never} was never measured."
    if (missed := sum(not is_measured for _, is_measured in tries)) > allowed * len(tries):
        return f"{missed} of {len(tries)} trials were not measured, and max_unmeasured is {allowed * 100:g}%."
    return None


def _measured_cues(calls: Sequence[CallResult]) -> Counter[int]:
    """In how many calls each step was."""
    return Counter(
        step for call in calls for step in {event.step for event in call.events if event.outcome in ("yielded", "held")}
    )
