"""`ringtest calibrate`."""

import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from simulator.cli.interrupts import stop_on_signal
from simulator.logs import configure_logging
from simulator.report.progress import RunProgress
from simulator.report.terminal import plain, table
from simulator.runs.execute.calibration import TRANSPORTS, Calibration, calibrate
from simulator.spec.errors import InputError, Problem, unknown


def run_calibration(calls: int, names: list[str], as_json: bool) -> bool:
    """Returns whether this machine measures well."""
    if wrong := [name for name in names if name not in TRANSPORTS]:
        raise InputError(Problem(unknown("transport", wrong[0], TRANSPORTS), "--transport"))
    transports = [name for name in TRANSPORTS if name in names or not names]

    async def measure(folder: Path) -> list[Calibration]:
        with RunProgress(Console(stderr=True), calls * len(transports)) as progress:
            return await calibrate(transports, calls, folder, stop_on_signal(), progress)

    configure_logging(verbose=False)
    with TemporaryDirectory() as folder:
        found = asyncio.run(measure(Path(folder)))
    _show(Console(stderr=as_json), found)
    if as_json:
        print(json.dumps([each.model_dump() | {"good": each.is_good} for each in found], indent=2))
    return all(each.is_good for each in found)


def _show(console: Console, found: list[Calibration]) -> None:
    errors = table("Transport", "Error (ms) of", "count", "median", "p95", "max", "limit", text_columns=2)
    for each in found:
        for name, error in each.errors.items():
            figures = (f"{ms:.1f}" for ms in (error.median, error.p95, error.max, each.median_limit_ms))
            errors.add_row(each.transport, name, str(error.count), *figures)
    console.print(errors, "")
    for each in found:
        late = f", frames left up to {each.send_lateness_p99_ms:g} ms late (p99)" if each.send_lateness_p99_ms else ""
        console.print(f"{each.transport}: {each.measured_calls} of {each.calls} calls measured{late}.", highlight=False)
        for problem in each.problems:
            console.print(plain(f"  {problem}", "yellow"))
    if all(each.is_good for each in found):
        console.print("Every median error is within its limit.", style="bold green")
    else:
        console.print("This machine does not measure well at this load. Try fewer calls at once.", style="bold yellow")
