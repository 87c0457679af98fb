"""Labels, tables and wrapped lines."""

import math
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from simulator.report import text
from simulator.runs.results.breaches import CallStatus
from simulator.scoring.records import Verdict

_COLOURS: dict[CallStatus, str] = {
    "pass": "green",
    "fail": "red",
    "broke_threshold": "red",
    "worse_than_baseline": "red",
    "error": "magenta",
    "inconclusive": "yellow",
}
_NARROWEST_BODY = 20


class TextRow(NamedTuple):
    """A terminal wraps its body under itself. In a log it is one line, which can be searched for."""

    lead: Text
    body: Text
    is_copied: bool = False  # a command or a path, which a line break would spoil


BLANK = TextRow(Text(), Text())


def plain(words: str, style: str = "") -> Text:
    return Text(text.printable(words), style)


def verdict_label(status: CallStatus) -> Text:
    return Text(text.STATUS_LABELS[status], f"bold {_COLOURS[status]}")


def row(words: str, style: str = "", indent: int = 0) -> TextRow:
    return TextRow(Text(" " * indent), plain(words, style))


def copied_row(words: str, style: str = "", indent: int = 0) -> TextRow:
    return row(words, style, indent)._replace(is_copied=True)


def labelled_row(status: CallStatus, words: str, style: str = "") -> TextRow:
    return TextRow(Text.assemble(verdict_label(status), "  "), plain(words, style))


def print_rows(console: Console, rows: Iterable[TextRow]) -> None:
    for each in rows:
        for line in _lines_of(each, console, wraps=console.is_terminal):
            console.print(line, soft_wrap=True)


def height_of(console: Console, rows: Iterable[TextRow]) -> int:
    """In lines of a screen that is as wide as the console."""
    lines = (line for each in rows for line in _lines_of(each, console, wraps=True))
    return sum(max(1, math.ceil(line.cell_len / console.width)) for line in lines)


def _lines_of(row: TextRow, console: Console, *, wraps: bool) -> list[Text]:
    room, under = console.width - row.lead.cell_len, " " * row.lead.cell_len
    if not wraps or row.is_copied or room < _NARROWEST_BODY:
        return [Text.assemble(row.lead, row.body)]
    lines = [
        Text.assemble(under if place else row.lead, each) for place, each in enumerate(row.body.wrap(console, room))
    ]
    for line in lines:
        line.rstrip()
    return lines


def table(*headings: str, text_columns: int = 1) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        made.add_column(Text(heading), justify="left" if index < text_columns else "right", overflow="fold")
    return made


def wrapped(words: str, width: int, indent: int = 0, style: str = "") -> Text:
    """A line that goes on is indented further, so that each item's start can be seen."""
    wrapper = textwrap.TextWrapper(width, " " * indent, " " * (indent + 2), break_long_words=False)
    wrapper.break_on_hyphens = False
    return plain(wrapper.fill(words), style)


def judged(verdict: Verdict, words: str, width: int) -> Text:
    label = verdict_label(verdict)
    return Text.assemble(label, wrapped(f"{label.plain}  {words}", width)[len(label) :])
