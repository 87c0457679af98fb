"""`ringtest demo`."""

import asyncio
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from simulator.agent.serve import reference_agent_process
from simulator.agent.settings import AgentSettings, Fault
from simulator.agent.voice import persona_of
from simulator.api.options import RUNS_FOLDER
from simulator.cli.interrupts import stop_on_signal
from simulator.logs import configure_logging
from simulator.report.html.report import try_to_write_report
from simulator.report.progress import RunProgress
from simulator.report.terminal import print_result
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.results.result import RunResult
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.targets.sip import SipTarget
from simulator.speech.piper import find_model

_HEALTHY = AgentSettings(
    greeting="This is the booking line, how may I help?",
    replies=(
        "All right I will now run along our long diary and arrange a lovely room on the river for you.",
        "Monday morning it is.",
    ),
    greeting_delay_ms=200,
    stop_ms=790,  # in the middle of a loud vowel. A stop between two words takes a second call to be sure of.
    patience_ms=0,
)
AGENTS = {"healthy": _HEALTHY, "faulty": replace(_HEALTHY, faults=frozenset({Fault.IGNORES_INTERRUPTS}))}
_TITLES = {"healthy": "A healthy agent", "faulty": "An agent that talks over the caller"}


def run_demo(out: Path | None) -> int:
    configure_logging(verbose=False)
    console = Console()
    scenarios = Library(BUILT_IN).scenario_file(BUILT_IN / "scenarios" / "demo.yaml")
    options = RunOptions(seed=7, transcribe=False)
    plans = [plan_run(f"{name} reference agent", scenarios, options, Document({})) for name in AGENTS]
    for plan in plans:
        plan.named_by.clear()  # its agents will be gone, so no command would repeat a call
    folder = out or RUNS_FOLDER / plans[0].id
    voices = (persona_of(_HEALTHY).voice, scenarios[0].scenario.persona.voice)
    for voice in voices:  # or several processes would each ask for them
        find_model(voice)
    console.print("Calling a healthy and a faulty agent over SIP from a noisy cafe, for about 17 s.")
    healthy, faulty = results = asyncio.run(_call_both(plans, folder))
    for name, result in zip(AGENTS, results, strict=True):
        try_to_write_report(result, folder / name)
        console.print()
        console.rule(_TITLES[name], align="left")
        print_result(console, result, folder / name)
    if (healthy.verdict, faulty.verdict) == ("pass", "fail"):
        console.print("\nThe healthy agent passed, and the faulty one was caught.", style="bold")
        return 0
    console.print("\nThe healthy agent should have passed, and the faulty one failed.", style="bold red")
    return 1 if healthy.verdict == "fail" or faulty.verdict == "pass" else 3


async def _call_both(plans: list[Plan], folder: Path) -> list[RunResult]:
    stop = stop_on_signal()

    async def call(name: str, plan: Plan) -> RunResult:
        async with reference_agent_process(AGENTS[name]) as urls:
            return await run_locally(plan, SipTarget(url=urls["sip"]), folder / name, runner, stop, progress)

    async with Runner() as runner:
        with RunProgress(Console(stderr=True), len(plans)) as progress:
            return await asyncio.gather(*map(call, AGENTS, plans))
