"""What a probe, a hunt or a comparison found."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from simulator.report import text
from simulator.report.experiments.cases import limits_of
from simulator.report.experiments.outline import Grid, Passage, outline_of
from simulator.report.experiments.wording import describe_spending
from simulator.report.terminal.layout import judged, plain, table, wrapped
from simulator.runs.results.result import RunResult

_TONES = {"plain": "bold", "bad": "bold red", "doubtful": "bold yellow"}


def print_experiment(console: Console, result: RunResult, folder: Path) -> None:
    parts = [
        _grid(part) if isinstance(part, Grid) else _passage(part, console.width) for part in outline_of(result, folder)
    ]
    if advice := text.describe_advice(result):
        parts.append(_passage(Passage("Settings to look at", advice), console.width))
    if limits := [judged(each.verdict, each.lines[0], console.width) for each in limits_of(result)]:
        parts.append(Text("\n").join(limits))
    for part in parts:
        console.print()
        console.print(part, soft_wrap=isinstance(part, Text))
    console.print()
    if result.error:
        console.print(plain(result.error, "red"), soft_wrap=True)
    for warning in result.warnings:
        console.print(wrapped(f"Warning: {warning}", console.width, style="yellow"), soft_wrap=True)
    cancelled = "The run was cancelled." if result.status == "cancelled" else None
    spent = f"{describe_spending(result)} Seed {result.seed}." if result.calls else None
    closing = " ".join(filter(None, (cancelled, result.summary, spent)))
    console.print(judged(result.verdict or "inconclusive", closing, console.width), soft_wrap=True)


def _grid(grid: Grid) -> Table:
    made = table(*grid.headings)
    for row in grid.rows:
        made.add_row(*map(plain, row))
    return made


def _passage(passage: Passage, width: int) -> Text:
    lines = [wrapped(passage.title, width, style=_TONES[passage.tone])]
    lines += [wrapped(line, width, 2) for line in passage.lines]
    return Text("\n").join([*lines, *[plain(f"    {passage.command}", "cyan")] * bool(passage.command)])
