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
from simulator.runs.calibration import GOOD_MEDIAN_MS, TRANSPORTS, Calibration, calibrate


def run_calibration(calls: int, as_json: bool) -> bool:
    """Returns whether this machine measures well."""

    async def measure(folder: Path) -> list[Calibration]:
        with RunProgress(Console(stderr=True), calls * len(TRANSPORTS)) as progress:
            return await calibrate(calls, folder, stop_on_signal(), progress)

    configure_logging(verbose=False)
    with TemporaryDirectory() as folder:
        found = asyncio.run(measure(Path(folder)))
    _show(Console(stderr=as_json), found)
    if as_json:
        print(json.dumps([each.model_dump() | {"good": each.is_good} for each in found], indent=2))
    return all(each.is_good for each in found)


def _show(console: Console, found: list[Calibration]) -> None:
    errors = table("Transport", "Error (ms) of", "count", "median", "p95", "max", text_columns=2)
    for each in found:
        for name, error in each.errors.items():
            figures = (f"{ms:.1f}" for ms in (error.median, error.p95, error.max))
            errors.add_row(each.transport, name, str(error.count), *figures)
    console.print(errors, "")
    for each in found:
        late = f", frames left up to {each.send_lateness_p99_ms:g} ms late (p99)" if each.send_lateness_p99_ms else ""
        console.print(f"{each.transport}: {each.measured_calls} of {each.calls} calls measured{late}.", highlight=False)
        for problem in each.problems:
            console.print(plain(f"  {problem}", "yellow"))
    if all(each.is_good for each in found):
        console.print(f"Every median error is within {GOOD_MEDIAN_MS:g} ms.", style="bold green")
    else:
        console.print("This machine does not measure well at this load. Try fewer calls at once.", style="bold yellow")
