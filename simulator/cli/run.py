"""`ringtest run`."""

import asyncio
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from simulator.backends.in_process import deliver_to_all
from simulator.backends.webhook import FinishedCall, WebhookSender
from simulator.cli.interrupts import stop_on_signal
from simulator.logs import configure_logging
from simulator.report.junit import junit_xml
from simulator.report.progress import RunProgress
from simulator.report.terminal import print_result
from simulator.runs.local import run_locally
from simulator.runs.plan import Plan, RunOptions, plan_run
from simulator.runs.result import EXIT_CODES, CallResult, RunResult
from simulator.runs.runner import Runner
from simulator.spec.config import Config, load_config
from simulator.spec.document import Document
from simulator.spec.errors import InputError, Problem
from simulator.spec.library import Library
from simulator.spec.target import Target
from simulator.spec.threshold import thresholds_from_lines

RUNS_FOLDER = Path("ringtest-runs")


@dataclass(frozen=True)
class RunArguments:
    scenarios: list[str]
    target: str
    repeat: int
    concurrency: int
    rate: float | None
    seed: int | None
    persona: str | None
    thresholds: list[str]
    out: Path | None
    as_json: bool
    junit: Path | None
    config: Path | None


def run_scenarios(arguments: RunArguments) -> int:
    configure_logging(verbose=False)
    config = load_config(arguments.config)
    target_name, target = config.find_target(arguments.target)
    target = _rate_limited(target, arguments.rate)
    plan = _plan(arguments, Library(config.folder), target_name)
    if arguments.junit:
        _clear_junit(arguments.junit)
    folder = arguments.out or RUNS_FOLDER / plan.id
    result = asyncio.run(_run(plan, target, config, folder))
    if arguments.junit:
        arguments.junit.write_bytes(junit_xml(result))
    print_result(Console(stderr=arguments.as_json), result, folder)
    if arguments.as_json:
        sys.stdout.buffer.write(result.document().encode())
    return EXIT_CODES[result.verdict]


def _plan(arguments: RunArguments, library: Library, target_name: str) -> Plan:
    scenarios = [loaded for name in arguments.scenarios for loaded in library.scenarios(name)]
    if arguments.persona:
        persona = {"persona": library.persona(arguments.persona)}
        scenarios = [replace(loaded, scenario=loaded.scenario.model_copy(update=persona)) for loaded in scenarios]
    try:
        thresholds = thresholds_from_lines(arguments.thresholds)
    except ValueError as error:
        raise InputError(Problem(str(error), "--threshold")) from None
    options = {"repeat": arguments.repeat, "concurrency": arguments.concurrency, "seed": arguments.seed}
    source = Document(options | {"thresholds": thresholds}, "options")
    return plan_run(target_name, scenarios, source.parse(RunOptions), source)


def _rate_limited(target: Target, rate: float | None) -> Target:
    if rate is None:
        return target
    if not rate > 0:
        raise InputError(Problem("must be above 0", "--rate"))
    return target.model_copy(update={"calls_per_second": min(rate, target.calls_per_second or rate)})


def _clear_junit(path: Path) -> None:
    """Shows that the file can be written before any call is paid for, and leaves no stale verdict in it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
    except OSError as error:
        raise InputError(Problem(f"cannot write {path}: {error.strerror}", "--junit")) from None


async def _run(plan: Plan, target: Target, config: Config, folder: Path) -> RunResult:
    stop, sender = stop_on_signal(), WebhookSender()

    async def deliver(call: CallResult) -> None:
        await deliver_to_all(sender, config.backends, FinishedCall(plan.id, call, folder), stop)

    async with Runner() as runner:
        with RunProgress(Console(stderr=True), plan.size) as progress:
            return await run_locally(plan, target, folder, runner, stop, progress, deliver)
