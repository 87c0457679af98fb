"""The callers battery against the Pipecat example, which reports its own transcript. Prints its results by group.

The bot runs in a network namespace. With --reference, reference agents are called in virtual time instead.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from simulator.logs import keep_logs_quiet
from simulator.report.markdown import markdown_groups
from simulator.report.reasons import reasons_for
from simulator.report.text import describe_statuses
from simulator.runs.results.breaches import call_statuses
from simulator.runs.results.folder import load_result
from tests.far_ends.targets import ROOT
from tests.support.batteries import run_virtually
from tests.support.example_agents import TO_THE_COLLECTOR, example_agent
from tests.support.groups import worse_in
from tests.support.live import RINGTEST
from tests.support.namespace import namespace

BATTERY = "batteries/callers"
AGENTS: dict[str, dict[str, Any]] = {
    "treats all alike": {},
    "deaf below 12.5 dB of SNR": {"min_snr_db": 12.5},
    "`jumps-in`": {"faults": ["jumps-in"]},
}


def reference_agents(folder: Path) -> None:
    keep_logs_quiet()
    print("| The agent | Verdict | Groups that are called worse |\n|---|---|---|")
    for name, settings in AGENTS.items():
        result = run_virtually(folder, BATTERY, **settings)
        worse = "; ".join(f"{group} ({measure.replace('_', ' ')})" for group, measure in worse_in(result.groups))
        print(f"| {name} | {result.verdict} | {worse or 'none'} |", flush=True)


def pipecat_example(folder: Path, at_once: int, persona: str | None) -> None:
    if not persona:  # rendering would otherwise take the CPU from the bot during the first calls
        subprocess.run([*RINGTEST, "fetch", BATTERY], cwd=ROOT, stdout=sys.stderr, check=True)
    options = ["--config", "examples/ringtest.yaml", "--target", "pipecat", "--out", str(folder / "run"), "--seed", "1"]
    options += ["--concurrency", str(at_once), "--no-transcribe", *(["--persona", persona] if persona else [])]
    with namespace() as enter:
        if enter is None:
            sys.exit("This needs a network namespace.")
        with example_agent(enter, "pipecat", folder, TO_THE_COLLECTOR):
            subprocess.run([*enter, *RINGTEST, "run", BATTERY, *options], cwd=ROOT, stdout=sys.stderr, check=False)
    result = load_result(folder / "run", "--out")
    print(*(each.replace("` ", "").replace(" `", "") for each in markdown_groups(result)), sep="\n\n")
    print(f"\nVerdict: {result.verdict}. {describe_statuses(call_statuses(result).values())}.")
    print(*reasons_for(result), sep="\n")
    if not (result.groups and result.groups[0].misheard):
        sys.exit("The bot reported no transcript.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--concurrency", type=int, default=3)
    parser.add_argument("--persona", help="for a short try, such as accent=hindi-voice")
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the run and the bot's log")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (options.out or Path(temporary)).resolve()
        if options.reference:
            reference_agents(folder)
        else:
            pipecat_example(folder, options.concurrency, options.persona)


if __name__ == "__main__":
    main()
