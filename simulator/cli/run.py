"""`ringtest run`."""

import asyncio
from pathlib import Path

from rich.console import Console

from simulator.api.run import ReadyRun, RunArguments, make_ready
from simulator.cli.interrupts import stop_on_signal
from simulator.cli.output import Output
from simulator.logs import configure_logging
from simulator.report.progress import RunProgress
from simulator.runs.result import RunResult


def run_scenarios(arguments: RunArguments, output: Output) -> int:
    return output.show(*place_scenarios(arguments, output))


def place_scenarios(arguments: RunArguments, output: Output) -> tuple[RunResult, Path]:
    configure_logging(verbose=False)
    ready = make_ready(arguments)
    output.clear()
    return asyncio.run(_place(ready)), ready.folder


async def _place(ready: ReadyRun) -> RunResult:
    listens_at = ready.target.address if ready.target.kind == "listen" else None
    with RunProgress(Console(stderr=True), ready.plan.size, listens_at) as progress:
        return await ready.place(stop_on_signal(), progress)
