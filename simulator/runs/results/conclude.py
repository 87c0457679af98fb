"""Judges a run from its calls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from simulator.runs.advice.advise import add_advice
from simulator.runs.groups.judging import add_groups
from simulator.runs.plan.plan import Plan
from simulator.runs.results.backend_scores import score_samples
from simulator.runs.results.baseline import compare_with_baseline, uncertain_changes
from simulator.runs.results.experiment import judge_experiment
from simulator.runs.results.load import judge_load
from simulator.runs.results.result import CallResult, Criteria, LoadProfile, RunResult, ScenarioResult, Slice, Status
from simulator.runs.results.thresholds import judge_thresholds, thin_percentiles
from simulator.runs.results.unmeasured import measured_cues, too_little_measured
from simulator.scoring.inside.summary import LatencyParts, summarise_parts
from simulator.scoring.metrics import BY_SCENARIO_ONLY
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import summarise, values_by_metric
from simulator.suites import suite_tables

WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")


def unjudged_result(plan: Plan, status: Status, calls: Sequence[CallResult] = ()) -> RunResult:
    return RunResult(
        id=plan.id,
        status=status,
        seed=plan.seed,
        target=plan.experiment.targets[0] if plan.experiment else plan.target,
        experiment=plan.experiment,
        labels=plan.options.labels,
        schedule=plan.schedule,
        named_by=plan.named_by,
        target_params=plan.target_params,
        is_target_shortened=plan.is_target_shortened,
        created_at=plan.created_at,
        planned_calls=plan.experiment.budget if plan.experiment else plan.size,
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
    result = unjudged_result(plan, "cancelled" if cancelled else "finished", calls)
    result.error, result.warnings = error, list(dict.fromkeys([*plan.left_out, *warnings]))
    return judge_run(result, plan.terms, plan.options.thresholds, baseline, plan.load)


def judge_run(
    result: RunResult,
    terms: Mapping[str, Criteria],
    thresholds: Mapping[str, list[str]],
    baseline: RunResult | None,
    load: LoadProfile | None = None,
) -> RunResult:
    """Fills in a result that has its calls. `terms` are by scenario, and `thresholds` are of the whole run."""
    if result.experiment:
        verdicts = list(judge_experiment(result, thresholds, baseline))
    else:
        verdicts = _judge_calls(result, terms, thresholds, baseline, load)
    add_advice(result)
    if bound_ms := max((call.health.line_uncertainty_ms for call in result.calls if call.counted), default=0):
        warning = f"This line's own buffer hides when audio arrives. Times may be off by {bound_ms:.0f} ms."
        result.warnings.append(warning)
    verdicts.append("error" if result.error else "inconclusive" if result.status == "cancelled" else "pass")
    result.verdict, result.ended_at = worst_verdict(verdicts), datetime.now(UTC)
    return result


def _judge_calls(
    result: RunResult,
    terms: Mapping[str, Criteria],
    thresholds: Mapping[str, list[str]],
    baseline: RunResult | None,
    load: LoadProfile | None,
) -> list[Verdict]:
    if load:  # it was planned by the clock
        placed, result.planned_calls = Counter(call.scenario for call in result.calls), len(result.calls)
        terms = {name: own.model_copy(update={"planned_calls": placed[name]}) for name, own in terms.items()}
    for name, own_terms in terms.items():
        calls = [call for call in result.calls if call.scenario == name]
        values = _values_of(calls)
        judged, warnings = judge_thresholds(name, own_terms, calls, values)
        reason = too_little_measured(own_terms, calls)
        verdicts = [threshold.verdict for threshold in judged]
        verdicts += [call.verdict for call in calls if call.verdict != "inconclusive"]
        verdict = worst_verdict([*verdicts, "inconclusive" if reason else "pass"])
        reason = reason if verdict == "inconclusive" else None
        figures = {"metrics": summarise(values), "breakdown": _breakdown(own_terms, calls)}
        result.scenarios.append(ScenarioResult(name=name, verdict=verdict, reason=reason, terms=own_terms, **figures))
        result.scenarios[-1].latency_parts = _latency_parts(calls)
        result.thresholds += judged
        result.warnings += [*warnings, *_blind_spots(name, own_terms, calls)]
    values = _values_of(result.calls)
    allowed = min((each.max_unmeasured for each in terms.values()), default=0)
    of_the_run = Criteria(planned_calls=result.planned_calls, max_unmeasured=allowed, thresholds=dict(thresholds))
    judged, warnings = judge_thresholds(None, of_the_run, result.calls, values)
    result.thresholds += judged
    result.metrics = summarise({name: found for name, found in values.items() if name not in BY_SCENARIO_ONLY})
    result.latency_parts = _latency_parts(result.calls)
    result.suites = suite_tables(terms, result.calls)
    add_groups(result)
    result.warnings += [*warnings, *thin_percentiles(result.thresholds)]
    verdicts = [scenario.verdict for scenario in result.scenarios] + [rule.verdict for rule in result.thresholds]
    if baseline:
        result.baseline = compare_with_baseline(result, baseline)
        result.warnings += uncertain_changes(result, baseline)
        verdicts.append(result.baseline.verdict)
    if load:
        result.load = judge_load(load, result.calls)
        verdicts.append("inconclusive" if result.load.reason else "pass")
    return verdicts


def _values_of(calls: Sequence[CallResult]) -> dict[str, list[float]]:
    return values_by_metric(sample for call in calls for sample in (*call.all_samples, *score_samples(call)))


def _latency_parts(calls: Sequence[CallResult]) -> LatencyParts:
    return summarise_parts(sample for call in calls for sample in call.samples)


def _slices(terms: Criteria, calls: Sequence[CallResult]) -> Iterator[tuple[str, str, list[CallResult]]]:
    for name, values in terms.matrix.items():
        by_value: dict[str, list[CallResult]] = {value: [] for value in values}
        for call in calls:
            by_value[call.params[name]].append(call)
        yield from ((name, value, own) for value, own in by_value.items())


def _breakdown(terms: Criteria, calls: Sequence[CallResult]) -> dict[str, dict[str, Slice]]:
    found: dict[str, dict[str, Slice]] = {name: {} for name in terms.matrix}
    for name, value, own in _slices(terms, calls):
        metrics = summarise(_values_of(own))
        clean = sum(call.verdict == "pass" and not call.misses for call in own)
        found[name][value] = Slice(calls=Counter(call.verdict for call in own), clean=clean, metrics=metrics)
    return found


def _blind_spots(scenario: str, terms: Criteria, calls: Sequence[CallResult]) -> Iterator[str]:
    counted = [call for call in calls if call.counted]
    for name, value, own in _slices(terms, counted) if counted else ():
        if not own or terms.cues.keys() - measured_cues(own):
            yield f"{scenario}: with {name}={value}, {'a cue was never' if own else 'no call was'} measured."


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index)
