"""Adds advice to a judged result, for each target whose calls show its framework."""

from collections.abc import Iterator, Sequence

from simulator.experiments.records import MetricAdvice
from simulator.runs.advice.catalogue import advice_on_metric, advice_on_probe, advice_on_window
from simulator.runs.results.result import CallResult, RunResult
from simulator.scoring.metrics import BUILT_IN_METRICS
from simulator.scoring.metrics.flow import overlap_by_agent_ms
from simulator.spec.frameworks import Framework
from simulator.spec.scenario.threshold import Threshold

_BETTER_LOWER = {metric.name for metric in BUILT_IN_METRICS if metric.better == "lower"} | {"clipping_percent"}


def add_advice(result: RunResult) -> None:
    spec = result.experiment
    if spec is None:
        result.advice = advice_for(result.target, result.calls, _wanted_in_a_run(result))
    elif spec.kind == "compare":
        result.advice = []
        for place, target in enumerate(spec.targets):
            calls = [call for call in result.calls if call.design and call.design.target == place]
            result.advice += advice_for(target, calls, dict.fromkeys(_lost_by(target, result), False))
    elif framework := framework_of(result.calls):  # these calls provoke the agent, so their findings get none
        for name, probe in result.probes.items():
            probe.advice = advice_on_probe(framework, name)
        for window in result.windows:
            window.advice = advice_on_window(framework, window.symptom, window.anchor, window.stimulus)


def framework_of(calls: Sequence[CallResult]) -> Framework | None:
    """A call that did not connect shows nothing. Calls that disagree, as during a migration, decide nothing."""
    shown = {call.framework for call in calls if call.framework}
    return shown.pop() if len(shown) == 1 else None


def advice_for(target: str, calls: Sequence[CallResult], is_reversed: dict[str, bool]) -> list[MetricAdvice]:
    """`is_reversed` has the metrics to advise on, and whether each must move against its better way."""
    if not (framework := framework_of(calls)):
        return []
    found = {name: advice_on_metric(framework, name, is_reversed=flag) for name, flag in is_reversed.items()}
    return [MetricAdvice(metric=name, target=target, advice=advice) for name, advice in found.items() if advice]


def _wanted_in_a_run(result: RunResult) -> dict[str, bool]:
    """A threshold says which way it wants its metric: `min>=500` asks for slower replies."""
    rules = [(each, Threshold.parse(each.rule)) for each in result.thresholds]
    wanted: dict[str, bool] = {}
    for each, rule in rules:
        if each.verdict == "fail" and rule.statistic != "count":
            wanted.setdefault(each.metric, _is_reversed(each.metric, rule))
    for change in result.baseline.changes if result.baseline else ():
        if change.outcome == "worse":
            wanted.setdefault(change.metric, False)
    for name in dict.fromkeys(name for call in result.calls for name in _metrics_at_fault(call)):
        # One sample beyond a limit is a finding, even if the threshold holds.
        ways = {_is_reversed(name, rule) for each, rule in rules if each.metric == name and rule.bounds_the_tail}
        if len(ways) < 2:
            wanted.setdefault(name, ways == {True})
    return wanted


def _is_reversed(metric: str, rule: Threshold) -> bool:
    return rule.comparison.startswith("<") != (metric in _BETTER_LOWER)


def _metrics_at_fault(call: CallResult) -> Iterator[str]:
    overlapped = {each.step for each in call.samples if each.metric == overlap_by_agent_ms.name and each.value}
    for finding in call.findings:
        if finding.blame == "agent" and finding.metric:
            yield finding.metric
        elif finding.blame == "agent" and finding.step in overlapped:  # taking the turn early names no metric
            yield overlap_by_agent_ms.name


def _lost_by(target: str, result: RunResult) -> Iterator[str]:
    for each in result.comparison:
        if {"a_better": each.b_target, "b_better": each.a_target}.get(each.outcome) == target:
            yield each.metric
