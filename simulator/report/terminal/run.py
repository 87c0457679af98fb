"""A run's answer. A green one is short, a red one leads with its causes, and each ends with the verdict."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from simulator.report import text
from simulator.report.causes import Cause, causes_of
from simulator.report.evidence import argument_for, report_command, show_command
from simulator.report.terminal import figures, notices, tables
from simulator.report.terminal.causes import Statuses, cause_rows, finding_rows
from simulator.report.terminal.experiment import print_experiment
from simulator.report.terminal.layout import BLANK, TextRow, copied_row, height_of, labelled_row, print_rows, row
from simulator.runs.results.breaches import call_statuses
from simulator.runs.results.result import RESULT_FILE, RunResult
from simulator.suites import ALIGNED_FOLDER

MOST_LINES_WHEN_GREEN = 15

_MOST_THRESHOLDS_WHEN_RED = 12
_MOST_WARNINGS_WHEN_RED = 10
_LONGEST_TITLE = 100


def print_result(
    console: Console, result: RunResult, folder: Path, *, verbose: bool = False, lines_above: int = 0
) -> None:
    """`lines_above` is how many the run's progress has taken of a green run's lines."""
    if result.experiment:
        print_experiment(console, result, folder)
        print_rows(console, _path_rows(result, folder))
    elif result.verdict == "pass" and not verbose:
        _print_green(console, result, folder, MOST_LINES_WHEN_GREEN - lines_above)
    else:
        _print_in_full(console, result, folder, verbose=verbose, is_below=lines_above > 0)


def plain_result(result: RunResult, folder: Path) -> str:
    """What `print_result` prints, with no colour."""
    screen = io.StringIO()
    print_result(Console(file=screen, width=100, color_system=None, force_terminal=False), result, folder)
    return screen.getvalue().strip("\n")


def _print_green(console: Console, result: RunResult, folder: Path, room: int) -> None:
    """What qualifies the verdict has the first claim on the room, and the thresholds the next."""
    _print_tables(console, tables.asked_tables(result))
    baseline = list(figures.baseline_rows(result))
    closing = [*_delivery_rows(result, only_missing=True), _verdict_row(result, [], call_statuses(result))]
    closing += _path_rows(result, folder)
    needed = [*notices.scope_rows(result), *_allowed_rows(result, folder), *notices.redial_rows(result.calls)]
    room -= height_of(console, [*baseline, *needed, *closing])
    warnings = notices.warning_rows(result, verbose=False)
    warnings = _within(console, warnings, room - bool(result.thresholds), "more warning", least=1)
    room -= height_of(console, warnings)
    most = max(1, room)
    while height_of(console, asked := figures.threshold_rows(result, most)) > room and most > 1:
        most -= 1
    room -= height_of(console, asked)
    delivered = [each for each in _delivery_rows(result, only_missing=False) if each not in closing]
    spare = []
    for rows in (
        figures.change_rows(result, with_the_worse=False),
        figures.figure_rows(result),
        delivered,
        _advice_rows(result),
    ):
        spare.append(list(rows))
        if (height := height_of(console, spare[-1])) > room:
            spare[-1], height = [], 0
        room -= height
    changes, usual, delivered, advice = spare
    print_rows(console, [*asked, *usual, *baseline, *changes, *needed, *advice, *warnings, *delivered, *closing])


def _within(console: Console, rows: Sequence[TextRow], room: int, noun: str, least: int) -> list[TextRow]:
    """As many as fit, and a row that counts the rest."""
    if height_of(console, rows[: room + 1]) <= room or len(rows) <= least:
        return list(rows)
    fitting = (count for count in range(min(room, len(rows)), least, -1) if height_of(console, rows[:count]) < room)
    count = next(fitting, least)
    return [*rows[:count], row(f"The report has {text.count_of(len(rows) - count, noun)}.", "yellow")]


def _print_in_full(console: Console, result: RunResult, folder: Path, *, verbose: bool, is_below: bool) -> None:
    causes, statuses = causes_of(result), call_statuses(result)
    print_rows(console, [*[BLANK] * is_below, *cause_rows(causes, result, statuses, folder, verbose=verbose)])
    _print_paragraph(console, _advice_rows(result))
    _print_tables(console, tables.every_table(result) if verbose else tables.telling_tables(result))
    if verbose:
        print_rows(console, finding_rows(result, statuses))
    asked = figures.threshold_rows(result, None if verbose else _MOST_THRESHOLDS_WHEN_RED)
    _print_paragraph(console, [row("Thresholds", "bold"), *asked] if asked else [])
    rows = [*figures.baseline_rows(result), *(figures.change_rows(result, with_the_worse=True) if verbose else ())]
    rows += [*notices.scope_rows(result), *notices.redial_rows(result.calls)]
    warnings = notices.warning_rows(result, verbose=verbose)
    rows += warnings if verbose else _within(console, warnings, 3 * _MOST_WARNINGS_WHEN_RED, "more warning", least=1)
    rows += [*_delivery_rows(result, only_missing=False), _verdict_row(result, causes, statuses)]
    print_rows(console, [*rows, *_path_rows(result, folder)])


def _print_paragraph(console: Console, rows: Iterable[TextRow]) -> None:
    if rows := list(rows):
        print_rows(console, [*rows, BLANK])


def _print_tables(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))
        console.print()


def _advice_rows(result: RunResult) -> Iterator[TextRow]:
    if advice := text.describe_advice(result):
        yield row("Settings to look at", "bold")
        yield from (row(each, indent=2) for each in advice)


def _allowed_rows(result: RunResult, folder: Path) -> Iterator[TextRow]:
    """Of a run that passed."""
    if missed := [call for call in result.calls if call.misses]:
        counted = text.count_of(len(missed), "call")
        yield copied_row(f"{counted} with findings: {show_command(folder, missed[0].id)}", "yellow")


def _delivery_rows(result: RunResult, *, only_missing: bool) -> list[TextRow]:
    return [TextRow(Text(), each) for each in notices.delivery_lines(result.calls, only_missing=only_missing)]


def _verdict_row(result: RunResult, causes: Sequence[Cause], statuses: Statuses) -> TextRow:
    """It says the first cause again, for whoever reads only the end of a log."""
    more = f", and {text.count_of(len(causes) - 1, 'more cause')}" if len(causes) > 1 else ""
    cause = f"{text.one_line(causes[0].title, _LONGEST_TITLE)}{more}. " if causes else ""
    seed = f" Seed {result.seed}." if any(call.persona for call in result.calls) else ""
    return labelled_row(result.verdict or "inconclusive", f"{cause}{text.describe_statuses(statuses.values())}.{seed}")


def _path_rows(result: RunResult, folder: Path) -> Iterator[TextRow]:
    if result.calls or result.comparison:
        yield copied_row(f"Results: {folder / RESULT_FILE}", "dim")
    if result.suites and (folder / ALIGNED_FOLDER).is_dir():
        yield copied_row(f"For the data set's own scorers: {folder / ALIGNED_FOLDER}", "dim")
    if command := report_command(folder):
        has_audio = any(call.recording and call.duration_ms for call in result.calls)
        yield copied_row(f"To see {'and hear ' * has_audio}it: {command}", "dim")
    if any(each.status == "failed" for call in result.calls for each in call.deliveries.values()):
        yield copied_row(f"To send them again: ringtest deliver {argument_for(folder)}", "dim")
