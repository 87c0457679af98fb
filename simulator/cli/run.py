"""`ringtest run` and `ringtest deliver`."""

import asyncio
import gc
from functools import cache
from pathlib import Path

from rich.console import Console

from simulator.api.arguments import RunArguments
from simulator.api.client import ServiceDown
from simulator.api.remote import RemoteObserver, RemoteRun
from simulator.api.run import ReadyRun, make_ready
from simulator.cli.interrupts import stop_on_signal
from simulator.cli.output import Output
from simulator.logs import configure_logging
from simulator.report.progress import RunProgress
from simulator.report.terminal import delivery_lines, plain
from simulator.runs.results.result import EXIT_CODES, RunResult


def run_scenarios(arguments: RunArguments, output: Output) -> int:
    return output.show(*place_scenarios(arguments, output))


def place_scenarios(arguments: RunArguments, output: Output) -> tuple[RunResult, Path]:
    configure_logging(verbose=False)
    ready = make_ready(arguments)
    output.clear()
    gc.freeze()  # a full collection over the imported modules would hold up a call that is just being answered
    return asyncio.run(_place(ready)), ready.folder


async def _place(ready: ReadyRun) -> RunResult:
    listens_at = ready.target.address if ready.target.kind == "listen" else None
    total = None if ready.plan.load else ready.plan.size
    with RunProgress(Console(stderr=True), total, listens_at) as progress:
        return await ready.place(stop_on_signal(), progress)


def run_on_a_service(arguments: RunArguments, server: str, output: Output) -> int:
    @cache  # each is said once
    def remark(words: str) -> None:
        console.print(plain(words, "yellow"), soft_wrap=True)

    async def place() -> tuple[RunResult, Path]:
        with RunProgress(console, 0) as progress:
            observer = RemoteObserver(
                progress.on_accepted, lambda call: progress.on_scored(call, is_final=True), remark
            )
            return await run.place(stop_on_signal(), observer)

    output.clear()
    console, run = Console(stderr=True), RemoteRun(arguments, server)
    try:
        return output.show(*asyncio.run(place()))
    except ServiceDown as error:
        console.print(plain(str(error)), soft_wrap=True)
        return EXIT_CODES["error"]


def deliver_folder(folder: Path, backends: list[str], config: Path | None, *, everything: bool) -> int:
    from simulator.api.deliver import deliver_again

    async def deliver() -> tuple[RunResult, int]:
        return await deliver_again(folder, backends, config, stop_on_signal(), everything=everything)

    result, still_owed = asyncio.run(deliver())
    for line in delivery_lines(result.calls):
        Console().print(line, soft_wrap=True)
    return EXIT_CODES["error"] if still_owed else 0
