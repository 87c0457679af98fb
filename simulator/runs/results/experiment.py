"""Judges an experiment. Its calls provoke the agent on purpose, so their own verdicts do not count."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import structlog

from simulator.experiments.design import SearchState
from simulator.experiments.engine import conclusion_of
from simulator.experiments.probes.limits import change_in, judge_limit
from simulator.experiments.probes.names import PROBES
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import Change, Comparison, RunResult, ThresholdResult, placed_in
from simulator.scoring.records import Verdict
from simulator.spec.errors import InputError, Problem
from simulator.spec.scenario.threshold import Threshold

log = structlog.get_logger(__name__)


def judge_experiment(
    result: RunResult, thresholds: Mapping[str, list[str]], baseline: RunResult | None
) -> Iterator[Verdict]:
    """Fills in a result that has its calls, and yields the verdict of each part."""
    assert result.experiment
    result.planned_calls = len(result.calls)
    try:
        found = conclusion_of(SearchState(result.experiment, placed_in(result.calls), dict(thresholds), result.seed))
    except Exception as error:  # it would fail again, and a service's run would never end
        log.error("an experiment cannot be concluded", run_id=result.id, exc_info=error)
        result.add_error(f"The {result.experiment.kind} could not be concluded, because of a fault in ringtest.")
        return
    result.summary = found.summary
    result.probes, result.comparison, result.trades = found.probes, found.comparison, found.trades
    result.windows, result.sweeps, result.loose_ends = found.windows, found.sweeps, found.loose_ends
    result.warnings += found.warnings
    yield found.verdict
    for name, rules in thresholds.items():
        for rule in rules:
            probe = result.probes[name]
            verdict = judge_limit(probe, Threshold.parse(rule))
            judged = {"value": probe.value, "verdict": verdict, "count": probe.tries}
            result.thresholds.append(ThresholdResult(scenario=None, metric=name, rule=rule, **judged))
            if verdict == "inconclusive" and probe.outcome != "not_measured":
                result.warnings.append(
                    f"{name}: {rule} is too close to tell. Its limit is inside the probe's interval."
                )
            yield verdict
    if baseline:
        result.baseline = compare_with_probe_baseline(result, baseline)
        yield result.baseline.verdict


def load_probe_baseline(folder: Path, only: Collection[str], persona: str) -> RunResult:
    """Raises InputError unless it has a probe that this run takes, in the same voice."""
    baseline = load_result(folder, "--baseline")
    measured = {name for name, probe in baseline.probes.items() if probe.outcome != "not_measured"}
    if not measured & set(only or PROBES):
        message = f'{folder} has none of these probes. Name the folder of an earlier "ringtest probe".'
    elif other := next((call.persona for call in baseline.calls if call.persona != persona), None):
        message = f'{folder} was probed by the persona "{other}", and this is "{persona}". Use the same for both.'
    else:
        return baseline
    raise InputError(Problem(message, "--baseline"))


def compare_with_probe_baseline(result: RunResult, baseline: RunResult) -> Comparison:
    """No direction is better for every agent, so any sure change fails."""
    known = {name: probe for name, probe in baseline.probes.items() if probe.outcome != "not_measured"}
    changes = [
        Change(
            scenario="probe",
            metric=name,
            before=known[name].value,
            after=probe.value,
            outcome=change_in(name, known[name], probe),
        )
        for name, probe in result.probes.items()
        if name in known
    ]
    outcomes = {change.outcome for change in changes}
    return Comparison(
        run_id=baseline.id,
        verdict="fail" if "changed" in outcomes else "inconclusive" if "too_few" in outcomes or not changes else "pass",
        changes=changes,
        not_compared=[name for name in result.probes if name not in known],
    )
