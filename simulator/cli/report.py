"""`ringtest report`."""

import os
import sys
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from simulator.report.html.report import write_report
from simulator.report.text import count_of, printable
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import RESULT_FILE
from simulator.runs.results.rulings import ImportOutcome, take_rulings
from simulator.spec.errors import InputError, Problem

_UNMATCHED_SHOWN = 10


def open_report(path: Path, rulings: Path | None, *, opens: bool) -> None:
    """The report is written first if the folder has none, or has a newer result."""
    folder = path.parent if path.name in (RESULT_FILE, REPORT_FILE) else path
    result, report = open_run(folder, "report"), folder / REPORT_FILE
    try:
        if not (folder / RESULT_FILE).exists():  # the run was cut short
            result.save(folder)
        if rulings:
            outcome = take_rulings(result, rulings)
            result.save(folder)
            for line in _describe_import(outcome, rulings, folder / RESULT_FILE):
                print(printable(line), file=sys.stderr)
        if rulings or not report.exists() or report.stat().st_mtime < (folder / RESULT_FILE).stat().st_mtime:
            write_report(result, folder)
    except OSError as error:
        raise InputError(Problem(f"cannot be written: {error.strerror}", str(error.filename))) from None
    print(printable(str(report)), flush=True)
    # With no screen, it would start a text browser, which runs no script.
    has_a_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if opens and not (has_a_screen and webbrowser.open(report.resolve().as_uri())):
        print("No browser could be opened here. Copy the whole folder to where there is one.", file=sys.stderr)


def _describe_import(outcome: ImportOutcome, source: Path, destination: Path) -> Iterator[str]:
    yield f"Rulings from {source}, for {destination}:"
    withdrawals = sum(each.decision == "withdrawn" for each in outcome.added)
    including = f", including {count_of(withdrawals, 'withdrawal')}" if withdrawals else ""
    yield f"  {len(outcome.added)} added{including}"
    if outcome.replaced:
        yield f"    in place of {count_of(outcome.replaced, 'earlier ruling')}, kept in the history"
    for rows, words in (
        (outcome.already_there, "already there"),
        (outcome.superseded, "superseded by a newer one, and kept in the history"),
        (outcome.of_other_runs, "left out, for another run"),
        (outcome.unmatched, "left out, having matched no finding:"),
    ):
        if rows:
            yield f"  {len(rows)} {words}"
    for each in outcome.unmatched[:_UNMATCHED_SHOWN]:
        yield f"    {each.decision}{f' by {each.by}' if each.by else ''}, in {each.call_id}: {each.machine.message}"
    if (more := len(outcome.unmatched) - _UNMATCHED_SHOWN) > 0:
        yield f"    and {more} more"
