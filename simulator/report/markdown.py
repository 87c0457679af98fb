"""A run's result as Markdown, for a CI job's summary. Text from users and agents is always inside code."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, starmap
from pathlib import Path

from more_itertools import map_reduce

from simulator.report import inside, text
from simulator.report.experiments.cases import cases_of
from simulator.report.experiments.outline import Grid, outline_of
from simulator.report.experiments.wording import describe_spending
from simulator.report.groups import group_table
from simulator.report.hearing import error_rates
from simulator.report.reasons import reasons_for
from simulator.report.scope import scope_notes
from simulator.runs.results.breaches import CallStatus, call_statuses, scenario_statuses
from simulator.runs.results.result import RunResult, ThresholdResult
from simulator.scoring.statistics import Distribution, Rate

_MARKS = {
    "pass": "✅ pass",
    "fail": "❌ fail",
    "broke_threshold": "❌ broke a threshold",
    "worse_than_baseline": "❌ worse than the baseline",
    "error": "⚠️ error",
    "inconclusive": "⚠️ inconclusive",
}
_MAX_ROWS = 100  # GitHub shows no summary over 1 MB
_MAX_EXPLAINED = 10


def markdown_summary(result: RunResult) -> str:
    """It ends with a blank line, so that another can be appended."""
    return "".join(f"{each}\n\n" for each in (_experiment if result.experiment else _sections)(result))


def _experiment(result: RunResult) -> Iterator[str]:
    assert result.experiment
    targets = " and ".join(map(_code, result.experiment.targets))
    yield f"## ringtest {result.experiment.kind}: {_MARKS[result.verdict or 'inconclusive']}"
    yield f"Target {targets}, run {_code(result.id)}, seed {result.seed}. {describe_spending(result)}"
    if notes := list(filter(None, (result.error, result.summary, *result.warnings[:10]))):
        yield "\n".join(f"- {_code(note)}" for note in notes)
    for part in outline_of(result, Path()):
        if isinstance(part, Grid):
            yield from _table(part.headings, ([_cell(name), *figures] for name, *figures in part.rows))
        else:
            yield from (_code(part.title), _block(map(text.printable, [*part.lines, *filter(None, [part.command])])))
    yield from _advice(result)
    marks = _MARKS | {"inconclusive": "skipped"} if result.verdict == "pass" else _MARKS
    cases = sorted(cases_of(result), key=lambda case: case.verdict == "pass")
    rows = ([_cell(name), marks[verdict], _cell(lines[0])] for name, verdict, lines in cases)
    yield from _table(["Case", "Verdict", "Found"], rows)


def _advice(result: RunResult) -> Iterator[str]:
    if lines := text.describe_advice(result):
        yield from ("### Settings to look at", "\n".join(f"- {_code(line)}" for line in lines))


def _sections(result: RunResult) -> Iterator[str]:
    statuses = call_statuses(result)
    tally = text.describe_statuses(statuses.values())
    yield f"## ringtest: {_MARKS[result.verdict or 'inconclusive']}"
    yield f"Target {_code(result.target)}, run {_code(result.id)}, seed {result.seed}. {tally}."
    if notes := [*reasons_for(result, limit=20), *result.warnings[:10], *scope_notes(result)]:
        yield "\n".join(f"- {_code(note)}" for note in notes)
    if not any(call.duration_ms or call.samples for call in result.calls):
        return  # tables of "no samples" would only bury the cause
    if result.verdict != "pass" and (explained := list(islice(_explanations(result), _MAX_EXPLAINED))):
        yield from ["### Inside the agent", *explained]
    yield from _advice(result)
    if result.load:
        yield result.load.summary
        yield from _table(list(text.LOAD_COLUMNS), map(text.describe_level, result.load.levels))
    if by_group := list(markdown_groups(result)):
        yield from ["### By group", *by_group]
    for suite in result.suites:
        yield f"### {suite.title}"
        rows = ([*map(_cell, row.key), *map(text.describe_cell, row.cells)] for row in suite.rows)
        yield from _table([*suite.by, *suite.columns], rows)
        yield from filter(None, [" ".join(suite.notes)])
    compared = [["Against the baseline", _MARKS[result.baseline.verdict], ""]] if result.baseline else []
    yield from _table(["Scenario", "Verdict", "Calls"], [*compared, *_scenario_rows(result, statuses)])
    thresholds = sorted(result.thresholds, key=lambda each: each.verdict == "pass")
    yield from _table(["Scenario", "Threshold", "Measured", "Verdict"], map(_threshold_row, thresholds))
    if times := inside.time_table(result.latency_parts):
        yield from _table(times[0], times[1:])
    rates = ((name, each) for name, own in error_rates(result.calls).items() for each in own)
    rows = ([_cell(f"{name}: {each.value}"), str(each.lines), text.percent(each.rate)] for name, each in rates)
    yield from _table(["Words misheard (`heard_word_error`)", "Lines", "Rate"], rows)
    if metrics := list(starmap(_metric_row, result.metrics.items())):
        yield "<details><summary>Every metric</summary>"
        yield from _table(["Metric", "Count", "p50", "p90", "Max", "Rate"], metrics)
        yield "</details>"


def markdown_groups(result: RunResult) -> Iterator[str]:
    """The table, and then its notes."""
    if shown := group_table(result):
        rows = (
            [_cell(row.name), str(row.voices), *(f"**{c.words}**" if c.is_worse else c.words for c in row.cells)]
            for row in shown.rows
        )
        yield from _table(list(shown.columns), rows)
        yield " ".join(shown.notes).replace("*", r"\*")


def _scenario_rows(result: RunResult, statuses: Mapping[str, CallStatus]) -> Iterator[list[str]]:
    calls = map_reduce(result.calls, lambda call: call.scenario, lambda call: statuses[call.id])
    for name, status in scenario_statuses(result).items():
        yield [_cell(name), _MARKS[status], text.describe_statuses(calls.get(name, ()))]


def _explanations(result: RunResult) -> Iterator[str]:
    """A call is explained in full, since the reasons above it cut a long finding short."""
    for threshold in result.thresholds:
        if lines := inside.explain_threshold(result, threshold):
            yield f"The lines heard worst in {_code(threshold.scenario or 'the whole run')}:\n\n{_block(lines)}"
    for call in sorted(result.calls, key=lambda call: call.verdict != "fail"):
        if lines := inside.explain_call(call, after_findings=False):
            yield f"Call {call.id.rpartition('-')[2]}, {_code(text.describe_call(call))}:\n\n{_block(lines)}"


def _threshold_row(threshold: ThresholdResult) -> list[str]:
    scenario, rule = _cell(threshold.scenario or "(whole run)"), _cell(f"{threshold.metric}: {threshold.rule}")
    return [scenario, rule, text.threshold_value_with_unit(threshold), _MARKS[threshold.verdict]]


def _metric_row(name: str, summary: Distribution | Rate) -> list[str]:
    if isinstance(summary, Distribution):
        return [_cell(name), str(summary.count), *map(_figure, (summary.p50, summary.p90, summary.max)), ""]
    return [_cell(name), str(summary.count), "", "", "", text.percent(summary.rate)]


def _figure(value: float | None) -> str:
    return "never" if value is None else f"{round(value, 1):zg}"


def _table(headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    if lines := list(rows):
        shown = [headings, ["---"] * len(headings), *lines[:_MAX_ROWS]]
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in shown)
    if len(lines) > _MAX_ROWS:
        yield f"{len(lines) - _MAX_ROWS} more are in the result."


def _code(words: str) -> str:
    words = " ".join(text.printable(words).split())[:500]
    fence = "`" * max(len(run) + 1 for run in re.findall("`*", words))
    return f"{fence} {words} {fence}"


def _block(lines: Iterable[str]) -> str:
    """Indented code has no fence that its text could close."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


def _cell(words: str) -> str:
    return _code(words.replace("|", "¦"))
