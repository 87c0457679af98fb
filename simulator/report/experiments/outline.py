"""An experiment's result as tables and passages, which the terminal and Markdown each lay out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from simulator.experiments.records import Difference, Trade
from simulator.report.experiments import wording
from simulator.report.text import call_number, clock, count_of, one_line
from simulator.runs.results.result import RunResult

_MAX_SHOWN = 10  # of loose ends, and of reasons that calls broke
_LONGEST_FINDING = 500
_OUTCOMES = {"b_better": "B is better at", "a_better": "A is better at", "same": "The same", "undecided": "Undecided"}


class Grid(NamedTuple):
    headings: list[str]
    rows: list[list[str]]  # the first cell of each is a name, and the rest are figures


class Passage(NamedTuple):
    title: str
    lines: Sequence[str] = ()
    tone: Literal["plain", "bad", "doubtful"] = "plain"
    command: str | None = None  # kept on one line, to be copied


def outline_of(result: RunResult, folder: Path) -> Iterator[Grid | Passage]:
    """Leaves out thresholds and the baseline, which have verdicts of their own."""
    yield from _datasheet(result)
    yield from _hunt(result, folder)
    for (a, b), own in map_reduce(result.comparison, lambda each: (each.a_target, each.b_target)).items():
        yield from _comparison(a, b, own)
    yield from map(_trade, result.trades)
    if causes := broken_calls(result):
        yield Passage("Calls that broke, and so measured nothing", causes, "doubtful")


def broken_calls(result: RunResult) -> list[str]:
    broken = [call for call in result.calls if wording.has_broken(call)]
    causes, firsts = Counter(map(wording.why_broken, broken)), {wording.why_broken(call): call for call in broken[::-1]}
    lines = [
        f"Call {call_number(firsts[cause].id)}{f' and {count - 1} more' * (count > 1)}: {cause}"
        for cause, count in causes.most_common()
    ]
    return _first_of(lines)


def _first_of(lines: list[str]) -> list[str]:
    left = len(lines) - _MAX_SHOWN
    return [*lines[:_MAX_SHOWN], f"{left} more are in the result."] if left > 0 else lines


def _datasheet(result: RunResult) -> Iterator[Grid | Passage]:
    probes = result.probes.items()
    if rows := [[name, *wording.probe_cells(probe), str(probe.tries)] for name, probe in probes]:
        yield Grid(["Probe", "value", "interval", "tries"], rows)
    notes = [f"{name}: {probe.note}" for name, probe in probes if probe.note]
    if result.baseline and result.baseline.not_compared:
        notes.append(f"Not in the baseline: {', '.join(result.baseline.not_compared)}.")
    if notes:
        yield Passage("Notes", notes)
    if settings := [f"{name}: {each.text}" for name, probe in probes for each in probe.advice[:1]]:
        yield Passage("To raise a probe's value", settings)


def _hunt(result: RunResult, folder: Path) -> Iterator[Grid | Passage]:
    for place, window in enumerate(result.windows, 1):
        lines = [*wording.window_evidence(window), *(each.text for each in window.advice)]
        lines += ["The smallest scenario that fails is ready to run:"] * bool(window.scenario)
        title = f"Window {place}: {wording.window_title(window)}"
        yield Passage(title, lines, "bad", wording.window_command(window, result, folder))
    if result.sweeps:
        headings = ["Searched from the", "range", "tries", "widest gap", "one kind"]
        yield Grid(headings, [wording.sweep_cells(each) for each in result.sweeps])
    ends = [
        f"Call {call_number(each.call)} at {clock(each.at_ms)}: {one_line(each.finding, _LONGEST_FINDING)} {each.why}"
        for each in result.loose_ends
    ]
    if ends:
        yield Passage("Loose ends: failures that could not be pinned on a cue", _first_of(ends), "doubtful")


def _comparison(a: str, b: str, differences: list[Difference]) -> Iterator[Grid | Passage]:
    pairs = max(each.pairs for each in differences)
    counted = count_of(pairs, "pair") + " of calls" if differences[0].is_paired else count_of(pairs, "call") + " each"
    yield Passage(f"Compared over {counted}", [f"A is {a}", f"B is {b}"])
    level = [each for each in differences if each.outcome == "undecided" and each.a == each.b and each.a is not None]
    for outcome, title in _OUTCOMES.items():
        if rows := [_difference_cells(each) for each in differences if each.outcome == outcome and each not in level]:
            yield Grid([title, "A", "B", "B - A"], rows)
    if by_value := map_reduce(level, lambda each: wording.amount(each.a, each.unit), lambda each: each.metric):
        lines = [f"{value} on both: {', '.join(metrics)}" for value, metrics in by_value.items()]
        yield Passage("Undecided, though equal in these calls", lines)
    notes = map_reduce((each for each in differences if each.note), lambda each: each.note, lambda each: each.metric)
    if notes:
        yield Passage("Notes", [f"{', '.join(metrics)}: {note}" for note, metrics in notes.items()])


def _difference_cells(each: Difference) -> list[str]:
    values = ("-" if value is None else wording.amount(value, each.unit) for value in (each.a, each.b))
    return [each.metric, *values, wording.difference_interval(each) or "-"]


def _trade(trade: Trade) -> Passage:
    lines = [
        f"{each.target}: {wording.amount(each.x, trade.x_unit)} against {wording.amount(each.y, trade.y_unit)}"
        for each in trade.points
        if None not in (each.x, each.y)
    ]
    return Passage(f"The trade: {trade.x_label} against {trade.y_label}", [*lines, trade.summary])
