"""A run's result as Markdown, for a CI job's summary. Text from users and agents is always inside a code span."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from simulator.report.reasons import reasons_for
from simulator.report.text import LOAD_COLUMNS, describe_cell, describe_level, percent, printable, threshold_value
from simulator.runs.results.result import RunResult
from simulator.scoring.statistics import Distribution

_MARKS = {"pass": "✅ pass", "fail": "❌ fail", "error": "⚠️ error", "inconclusive": "⚠️ inconclusive"}
_MAX_ROWS = 100  # GitHub shows no summary over 1 MB


def markdown_summary(result: RunResult) -> str:
    return "\n\n".join(_sections(result)) + "\n"


def _sections(result: RunResult) -> Iterator[str]:
    counts = Counter[str](call.verdict for call in result.calls)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _MARKS if verdict in counts) or "none placed"
    yield f"## ringtest: {_MARKS[result.verdict or 'inconclusive']}"
    yield f"Target {_code(result.target)}, run {_code(result.id)}, seed {result.seed}. Calls: {tally}."
    if notes := [*reasons_for(result, limit=20), *result.warnings[:10]]:
        yield "\n".join(f"- {_code(note)}" for note in notes)
    if result.load:
        yield result.load.summary
        yield from _table(list(LOAD_COLUMNS), map(describe_level, result.load.levels))
    for suite in result.suites:
        yield f"### {suite.title}"
        rows = ([*map(_cell, row.key), *map(describe_cell, row.cells)] for row in suite.rows)
        yield from _table([*suite.by, *suite.columns], rows)
        yield from filter(None, [" ".join(suite.notes)])
    compared = [["Against the baseline", _MARKS[result.baseline.verdict]]] if result.baseline else []
    yield from _table(
        ["Scenario", "Verdict"], compared + [[_cell(each.name), _MARKS[each.verdict]] for each in result.scenarios]
    )
    yield from _table(
        ["Scenario", "Threshold", "Measured", "Verdict"],
        (
            [
                _cell(each.scenario or "(whole run)"),
                _cell(f"{each.metric}: {each.rule}"),
                threshold_value(each),
                _MARKS[each.verdict],
            ]
            for each in sorted(result.thresholds, key=lambda each: each.verdict == "pass")
        ),
    )
    yield from _table(
        ["Metric", "Count", "p50", "p90", "Max", "Rate"],
        (
            [_cell(name), str(each.count), *map(_figure, (each.p50, each.p90, each.max)), ""]
            if isinstance(each, Distribution)
            else [_cell(name), str(each.count), "", "", "", percent(each.rate)]
            for name, each in result.metrics.items()
        ),
    )


def _figure(value: float | None) -> str:
    return "never" if value is None else f"{round(value, 1):zg}"


def _table(headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    if lines := list(rows):
        shown = [headings, ["---"] * len(headings), *lines[:_MAX_ROWS]]
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in shown)
    if len(lines) > _MAX_ROWS:
        yield f"{len(lines) - _MAX_ROWS} more are in the result."


def _code(text: str) -> str:
    text = " ".join(printable(text).split())[:500]
    fence = "`" * max(len(run) + 1 for run in re.findall("`*", text))
    return f"{fence} {text} {fence}"


def _cell(text: str) -> str:
    return _code(text.replace("|", "¦"))
