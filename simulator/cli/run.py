"""`ringtest run`, on this machine or on a service."""

import asyncio
import gc
from pathlib import Path

from rich.console import Console

from simulator.api.arguments import RunArguments
from simulator.api.client import ServiceDown
from simulator.api.remote import RemoteRun
from simulator.api.run import ReadyRun, make_ready
from simulator.cli.interrupts import stop_on_signal
from simulator.cli.output import Output
from simulator.logs import configure_logging
from simulator.report.progress import RunProgress
from simulator.report.terminal import plain
from simulator.runs.results.result import EXIT_CODES, RunResult


def run_and_show(arguments: RunArguments, server: str | None, output: Output) -> int:
    """Returns the exit code."""
    if server is not None:
        return run_on_a_service(arguments, server, output)
    return output.show(*run_here(arguments, output))


def run_here(arguments: RunArguments, output: Output) -> tuple[RunResult, Path]:
    configure_logging(verbose=False)
    run = make_ready(arguments)
    output.clear()
    for warning in run.plan.warnings:
        Console(stderr=True).print(plain(f"Warning: {warning}"), soft_wrap=True)
    gc.freeze()  # a full collection over the imported modules would hold up a call that is just being answered
    listens_at = run.target.address if run.target.kind == "listen" else None
    return asyncio.run(_place(run, output.progress(None if run.plan.load else run.plan.size, listens_at)))


def run_on_a_service(arguments: RunArguments, server: str, output: Output) -> int:
    output.clear()
    try:
        return output.show(*asyncio.run(_place(RemoteRun(arguments, server), output.progress(0, None))))
    except ServiceDown as error:
        Console(stderr=True).print(plain(str(error)), soft_wrap=True)
        return EXIT_CODES["error"]


async def _place(run: ReadyRun | RemoteRun, progress: RunProgress) -> tuple[RunResult, Path]:
    with progress:
        if isinstance(run, ReadyRun) and run.plan.experiment:
            progress.announce(run.plan.experiment)
        result = await run.place(stop_on_signal(), progress)
    return result, run.folder
