"""`simulator.show`: one call of a saved run, as a dialogue."""

from pathlib import Path

from simulator.api.finished_run import FinishedRun
from simulator.api.options import PathLike
from simulator.report.shown_call import ShownCall, shown_call
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import RESULT_FILE


def show(run: PathLike | FinishedRun, call: int | str | None = None) -> ShownCall:
    """Returns what `ringtest show` prints. `run` is a run's folder, or the result of `simulator.run`.

    `call` is a number or an id. Without it, it is the one most worth reading.
    Raises InputError where the command would exit with 2.
    """
    folder = run.folder if isinstance(run, FinishedRun) else folder_of(Path(run))
    return shown_call(open_run(folder, "show"), folder, None if call is None else str(call))


def folder_of(run: Path) -> Path:
    return run.parent if run.name in (RESULT_FILE, REPORT_FILE) else run
