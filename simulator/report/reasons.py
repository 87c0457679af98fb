"""Why a run did not pass, in a few lines, for an alert or a summary."""

from collections import Counter
from collections.abc import Iterator

from simulator.report.causes import Cause, causes_of
from simulator.report.experiments.cases import cases_of
from simulator.report.experiments.outline import broken_calls
from simulator.report.text import describe_move, describe_threshold, printable
from simulator.runs.results.result import RunResult

_LONGEST_LINE = 400


def reasons_for(result: RunResult, limit: int = 8) -> list[str]:
    if result.verdict == "pass":
        return []
    causes = causes_of(result)
    is_down = bool(causes) and causes[0].kind == "unreachable"
    found = _experiment_lines(result) if result.experiment and not is_down else _lines(causes)
    counted = Counter(printable(" ".join(line.split()))[:_LONGEST_LINE] for line in found)
    lines = [line + (f" ({count} times)" if count > 1 else "") for line, count in counted.items()]
    return lines if len(lines) <= limit else [*lines[: limit - 1], f"And {len(lines) - limit + 1} more."]


def describe_cause(cause: Cause) -> str:
    where = f"{cause.scenario}: " if cause.scenario else ""
    share = f", in {len(cause.calls)} of {cause.of_calls} calls" if cause.calls and cause.of_calls > 1 else ""
    return cause.detail if cause.kind == "experiment" else f"{where}{cause.title}{share}. {cause.detail}"


def limits_broken_by(cause: Cause) -> list[str]:
    """A sentence for each threshold and each figure of the baseline that its detail does not give."""
    lines = [*map(describe_threshold, cause.thresholds), *map(describe_move, cause.changes)]
    return [line for line in dict.fromkeys(lines) if line != cause.detail]


def _experiment_lines(result: RunResult) -> Iterator[str]:
    *parts, whole = cases_of(result)
    yield from (case.lines[0] for case in parts if case.verdict == "fail")
    if whole.verdict != "pass":
        yield whole.lines[0]
    yield from broken_calls(result)
    yield from (case.lines[0] for case in parts if case.verdict == "inconclusive")


def _lines(causes: list[Cause]) -> Iterator[str]:
    for cause in causes:
        yield describe_cause(cause)
        if cause.kind == "unreachable" and cause.what_to_do:
            yield cause.what_to_do
    for cause in causes:
        where = f"{cause.scenario}: " if cause.scenario else ""
        yield from (f"{where}For the same reason, {line}" for line in limits_broken_by(cause))
