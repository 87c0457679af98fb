"""Judges a run from its calls."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from simulator.runs.plan import Plan
from simulator.runs.result import CallResult, RunResult, ScenarioResult, Status, ThresholdResult
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import judge_rule, summarise, values_by_metric
from simulator.spec.scenario import Scenario
from simulator.spec.steps import Cue
from simulator.spec.threshold import Rule

_PRECEDENCE: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")


def unconcluded(plan: Plan, status: Status, calls: Sequence[CallResult] = ()) -> RunResult:
    return RunResult(
        id=plan.id,
        status=status,
        seed=plan.seed,
        target=plan.target,
        labels=plan.options.labels,
        created_at=plan.created_at,
        planned_calls=plan.size,
        calls=list(calls),
    )


def conclude(
    plan: Plan, calls: Sequence[CallResult], *, cancelled: bool = False, error: str | None = None
) -> RunResult:
    result = unconcluded(plan, "cancelled" if cancelled else "finished", calls)
    for scenario in plan.scenarios:
        own_calls = [call for call in calls if call.scenario == scenario.name]
        values = values_by_metric(sample for call in own_calls for sample in call.samples)
        thresholds = _judge_thresholds(scenario.name, scenario.thresholds, values)
        reason = _too_little_measured(scenario, own_calls, plan.options.repeat)
        verdicts = [threshold.verdict for threshold in thresholds]
        verdicts += [call.verdict for call in own_calls if call.verdict != "inconclusive"]
        verdict = _first_that_applies([*verdicts, "inconclusive" if reason else "pass"])
        reason = reason if verdict == "inconclusive" else None
        result.scenarios.append(
            ScenarioResult(name=scenario.name, verdict=verdict, reason=reason, metrics=summarise(values))
        )
        result.thresholds += thresholds
    values = values_by_metric(sample for call in calls for sample in call.samples)
    result.thresholds += _judge_thresholds(None, plan.options.thresholds, values)
    result.metrics = summarise(values)
    verdicts = [scenario.verdict for scenario in result.scenarios] + [rule.verdict for rule in result.thresholds]
    result.verdict = _first_that_applies([*verdicts, "error" if error else "inconclusive" if cancelled else "pass"])
    result.error, result.ended_at = error, datetime.now(UTC)
    return result


def _first_that_applies(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_PRECEDENCE.index)


def _judge_thresholds(
    scenario: str | None, thresholds: Mapping[str, list[str]], values: Mapping[str, list[float]]
) -> list[ThresholdResult]:
    results = []
    for metric, rules in thresholds.items():
        for rule in rules:
            value, verdict = judge_rule(Rule.parse(rule), values.get(metric, []))
            results.append(ThresholdResult(scenario=scenario, metric=metric, rule=rule, value=value, verdict=verdict))
    return results


def _too_little_measured(scenario: Scenario, calls: Sequence[CallResult], planned: int) -> str | None:
    """A gate must not be flaky, so a few unmeasured calls or cues are let through."""
    allowed = f"max_unmeasured is {scenario.max_unmeasured * 100:g}%"
    counted = [call for call in calls if call.counted]
    if not counted:
        return "No call was measured."
    if (planned - len(counted)) / planned > scenario.max_unmeasured:
        return f"{planned - len(counted)} of {planned} calls were not measured, and {allowed}."
    cues = {index: step for index, step in enumerate(scenario.steps) if isinstance(step, Cue)}
    measured = Counter(event.step for call in counted for event in call.events if event.outcome in ("yielded", "held"))
    for index, cue in cues.items():
        if not measured[index]:
            return f'The {cue.verb} "{cue.text}" (step {index}) was never measured.'
    owed = len(cues) * len(counted)
    if owed and (owed - measured.total()) / owed > scenario.max_unmeasured:
        return f"{owed - measured.total()} of {owed} cues were not measured, and {allowed}."
    return None
