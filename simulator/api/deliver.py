"""Sends the calls of a run's folder to the backends again."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from simulator.backends.in_process import Deliveries
from simulator.report.html.report import try_to_write_report
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import RESULT_FILE, CallResult, Delivery, RunResult
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError, Problem, unknown
from simulator.tape.tape import Ending


async def deliver_again(
    folder: Path, backends: Sequence[str], config_file: Path | None, stop: asyncio.Future[Ending], *, everything: bool
) -> tuple[RunResult, int]:
    """Also fetches the scores that have come since. Returns how many deliveries have still not arrived."""
    config = load_config(config_file)
    folder = folder.parent if folder.name == RESULT_FILE else folder
    result, names = open_run(folder, "deliver"), list(dict.fromkeys(backends or config.backends))
    if not config.backends:
        advice = "A service sends its own calls again on POST /v1/deliveries/resend."
        raise InputError(f'no config file here has "backends" to send the calls to. {advice}')
    if wrong := next((name for name in names if name not in config.backends), None):
        raise InputError(Problem(unknown("backend", wrong, config.backends), "--backend"))
    deliveries = Deliveries(config, result, folder, stop)

    def owed(call: CallResult) -> list[str]:
        return [name for name in names if call.deliveries.get(name, Delivery()).status not in ("delivered", "skipped")]

    async def deliver(call: CallResult) -> None:
        await deliveries.look_for_scores(call)
        await deliveries.send(call, names if everything else owed(call))

    await asyncio.gather(*map(deliver, result.calls))
    result.save(folder)
    try_to_write_report(result, folder)
    return result, sum(len(owed(call)) for call in result.calls)
