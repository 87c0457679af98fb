"""Calls the reference agent on lines that state a bound on their error, and checks each sample against it."""

import argparse
import asyncio
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from simulator.runs.execute.calibration import TRUTH_MS, calibration_plan, summarise_errors
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import Runner
from simulator.spec.loading.document import Document
from simulator.spec.targets import parse_target
from tests.far_ends.targets import IN_A_BROWSER, QUEUED_MS, far_ends, target
from tests.support.namespace import start_again_inside

PORT = 20_000
_ONE_AT_A_TIME = ("livekit-room", *IN_A_BROWSER)


async def measure(line: str, row: str, case: str, calls: int, folder: Path) -> bool:
    reached = parse_target(Document(target(row, case, PORT) | {"max_calls": 1 if row in _ONE_AT_A_TIME else 3}))
    async with Runner() as runner:
        stop = asyncio.get_running_loop().create_future()
        result = await run_locally(calibration_plan(line, calls), reached, folder / line, runner, stop, RunObserver())
    samples = [
        (sample.value - TRUTH_MS[sample.metric] - QUEUED_MS.get(row, 0), sample.uncertainty_ms or 0)
        for call in result.calls
        for sample in call.samples
        if sample.metric in TRUTH_MS and sample.value is not None
    ]
    errors = summarise_errors([error for error, _ in samples])
    bounds = [call.health.line_uncertainty_ms for call in result.calls]
    covered = sum(abs(error) <= uncertainty for error, uncertainty in samples)
    verdicts = ", ".join(f"{sum(call.verdict == each for call in result.calls)}" for each in ("pass", "fail"))
    figures = f"{median(error for error, _ in samples):+.0f} | {errors.p95:.0f} | {errors.max:.0f}"
    print(f"| {line} | {verdicts} | {figures} | {min(bounds):.0f} to {max(bounds):.0f} | {covered} of {len(samples)} |")
    return covered == len(samples)


def main(about: str, lines: dict[str, tuple[str, str]]) -> None:
    """Each line has a row and a case of the tests' far ends."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--calls", type=int, default=12, help="on each line")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        start_again_inside()
    print("| Line | pass, fail | Median error, ms | p95 | Max | Stated bound | Samples within theirs |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder, far_ends(Path(folder), PORT):
        are_covered = [asyncio.run(measure(line, *end, options.calls, Path(folder))) for line, end in lines.items()]
    sys.exit(0 if all(are_covered) else 1)
