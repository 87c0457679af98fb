"""`ringtest deliver`: sends the calls of a run's folder to the backends again."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from simulator.backends.in_process import Deliveries
from simulator.cli.interrupts import stop_on_signal
from simulator.report.html.report import try_to_write_report
from simulator.report.terminal import delivery_lines
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import EXIT_CODES, RESULT_FILE, CallResult, Delivery
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError, Problem, unknown


def deliver_folder(folder: Path, backends: Sequence[str], config_file: Path | None, *, everything: bool) -> int:
    """Also fetches the scores that have come since. Returns the exit code."""
    config = load_config(config_file)
    folder = folder.parent if folder.name == RESULT_FILE else folder
    result, names = open_run(folder, "deliver"), list(dict.fromkeys(backends or config.backends))
    if not config.backends:
        advice = "A service sends its own calls again on POST /v1/deliveries/resend."
        raise InputError(f'no config file here has "backends" to send the calls to. {advice}')
    if wrong := next((name for name in names if name not in config.backends), None):
        raise InputError(Problem(unknown("backend", wrong, config.backends), "--backend"))

    def unsent(call: CallResult) -> list[str]:
        return [name for name in names if call.deliveries.get(name, Delivery()).status not in ("delivered", "skipped")]

    async def deliver(deliveries: Deliveries, call: CallResult) -> None:
        await deliveries.look_for_scores(call)
        await deliveries.send(call, names if everything else unsent(call))

    async def deliver_all() -> None:
        deliveries = Deliveries(config, result, folder, stop_on_signal())
        await asyncio.gather(*(deliver(deliveries, call) for call in result.calls))
        result.save(folder)

    asyncio.run(deliver_all())
    try_to_write_report(result, folder)
    for line in delivery_lines(result.calls):
        Console().print(line, soft_wrap=True)
    return EXIT_CODES["error"] if any(map(unsent, result.calls)) else 0
