"""`ringtest report`."""

import os
import sys
import webbrowser
from pathlib import Path

from simulator.report.html.report import write_report
from simulator.report.text import count_of, printable
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import RESULT_FILE
from simulator.runs.results.rulings import take_rulings
from simulator.spec.errors import InputError, Problem


def open_report(path: Path, rulings: Path | None, *, opens: bool) -> None:
    """The report is written first if the folder has none, or has a newer result."""
    folder = path.parent if path.name in (RESULT_FILE, REPORT_FILE) else path
    result, report = open_run(folder, "report"), folder / REPORT_FILE
    try:
        if not (folder / RESULT_FILE).exists():  # the run was cut short
            result.save(folder)
        if rulings:
            count = take_rulings(result, rulings)
            result.save(folder)
            print(printable(f"{count_of(count, 'ruling')} kept in {folder / RESULT_FILE}"), file=sys.stderr)
        if rulings or not report.exists() or report.stat().st_mtime < (folder / RESULT_FILE).stat().st_mtime:
            write_report(result, folder)
    except OSError as error:
        raise InputError(Problem(f"cannot be written: {error.strerror}", str(error.filename))) from None
    print(printable(str(report)), flush=True)
    # With no screen, it would start a text browser, which runs no script.
    has_a_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if opens and not (has_a_screen and webbrowser.open(report.resolve().as_uri())):
        print("No browser could be opened here. Copy the whole folder to where there is one.", file=sys.stderr)
