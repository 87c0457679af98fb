"""Why a run did not pass, in a few lines, for an alert or a summary."""

from collections import Counter
from collections.abc import Iterator

from simulator.report.experiments.cases import cases_of
from simulator.report.experiments.outline import broken_calls
from simulator.report.text import describe_change, printable, threshold_value
from simulator.runs.results.result import RunResult

_LONGEST_LINE = 300


def reasons_for(result: RunResult, limit: int = 8) -> list[str]:
    if result.verdict == "pass":
        return []
    found = _experiment_lines(result) if result.experiment else _lines(result)
    counted = Counter(printable(" ".join(line.split()))[:_LONGEST_LINE] for line in found)
    lines = [line + (f" ({count} times)" if count > 1 else "") for line, count in counted.items()]
    return lines if len(lines) <= limit else [*lines[: limit - 1], f"And {len(lines) - limit + 1} more."]


def _experiment_lines(result: RunResult) -> Iterator[str]:
    *parts, whole = cases_of(result)
    yield from (case.lines[0] for case in parts if case.verdict == "fail")
    if whole.verdict != "pass":
        yield whole.lines[0]
    yield from broken_calls(result)
    yield from (case.lines[0] for case in parts if case.verdict == "inconclusive")


def _lines(result: RunResult) -> Iterator[str]:
    if result.error:
        yield result.error
    if result.status == "cancelled":
        yield "The run was cancelled."
    if result.load and result.load.reason:
        yield result.load.reason
    yield from _thresholds(result, "fail")
    if result.baseline:
        yield from (describe_change(each) for each in result.baseline.changes if each.outcome in ("worse", "too_few"))
    for verdict in ("fail", "error", "inconclusive"):
        for call in (call for call in result.calls if call.verdict == verdict):
            faults = [finding for finding in call.findings if finding.is_fault and verdict == "fail"]
            yield from (f"{call.scenario}: {finding.message}" for finding in faults or call.findings)
    yield from _thresholds(result, "inconclusive")  # after the calls, which say why there was nothing to measure
    if not result.error:
        yield from (f"{each.name}: {each.reason}" for each in result.scenarios if each.reason)


def _thresholds(result: RunResult, verdict: str) -> Iterator[str]:
    for each in (each for each in result.thresholds if each.verdict == verdict):
        yield f"{each.scenario or 'Whole run'}: {each.metric} must have {each.rule}. Measured: {threshold_value(each)}."
