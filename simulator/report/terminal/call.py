"""A call's dialogue."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from simulator.report.dialogue import DialogueLine, Speaker
from simulator.report.evidence import argument_for
from simulator.report.shown_call import ShownCall
from simulator.report.terminal.layout import BLANK, TextRow, copied_row, labelled_row, plain, print_rows, row

_STYLES: dict[Speaker, str] = {
    "caller": "cyan",
    "agent": "",
    "tool": "blue",
    "check": "",
    "line": "dim",
    "finding": "bold red",
}


def print_call(console: Console, call: ShownCall, folder: Path) -> None:
    rows = [labelled_row(call.status, call.heading, "bold") if call.status else row(call.heading, "bold")]
    rows += [*map(row, call.notes), BLANK, *dialogue_rows(call.dialogue), BLANK]
    if call.recording:
        rows.append(copied_row(f"Recording: {call.recording}", "dim"))
    if call.call_count > 1:
        others = f" Also worth reading: {', '.join(call.others)}." if call.others else ""
        rows.append(row(f"The run has {call.call_count} calls.{others}", "dim"))
        rows.append(copied_row(f"To read another: ringtest show {argument_for(folder)} NUMBER", "dim"))
    print_rows(console, rows)


def dialogue_rows(lines: Iterable[DialogueLine], indent: int = 0) -> Iterator[TextRow]:
    for line in lines:
        style = "yellow" if line.kind in ("network", "simulator") else _STYLES[line.who]
        body = Text.assemble(plain(line.text, style), plain(line.aside, "dim"))
        yield TextRow(Text(" " * indent + line.lead, style if line.who == "finding" else "dim"), body)
