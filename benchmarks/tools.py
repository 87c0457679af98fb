"""Checks on tool calls, against the real Pipecat bot and the real LiveKit worker, with their own span exporters.

A wrong argument must fail, the planted cancel bug must fail, and the mended agent must pass every run.
It runs in a network namespace. Exits 1 if a call has another verdict, or fails for another reason.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.example_agents import TO_THE_COLLECTOR, calls_to, example_agent, faults_of
from tests.support.namespace import namespace

AGENTS = {"pipecat": 3, "livekit": 2}  # calls at once on two cores. Each LiveKit job loads the models again.
FAULTS = {  # by scenario: the case, and how its one fault must begin
    "wrong-day": ("wrong argument fails", 'Expected a call of book_room with {"day": "Monday"}'),
    "cancel-a-booking": ("cancel bug fails", "Did not expect a call of book_room"),
}


def is_as_expected(call: dict[str, Any], fault: str | None) -> bool:
    if fault is None:
        return bool(call["verdict"] == "pass")
    is_the_reason = [each.startswith(fault) and 'book_room {"day": "Friday"}' in each for each in faults_of(call)]
    return call["verdict"] == "fail" and is_the_reason == [True]


def trials(enter: list[str], agent: str, folder: Path, runs: int, at_once: int) -> Iterator[tuple[str, Any, bool]]:
    """Each call, with the name of its case and whether it went as it should."""
    with example_agent(enter, agent, folder / "bug", TO_THE_COLLECTOR | {"FRONT_DESK_BUG": "cancel"}):
        for call in calls_to(enter, agent, FAULTS, folder / "bug/run", "--concurrency", at_once):
            case, fault = FAULTS[call["scenario"]]
            yield case, call, is_as_expected(call, fault)
    with example_agent(enter, agent, folder / "mended", TO_THE_COLLECTOR):
        scenarios, options = ["book-a-room", "cancel-a-booking"], ["--repeat", runs, "--concurrency", at_once]
        for call in calls_to(enter, agent, scenarios, folder / "mended/run", *options):
            yield f"mended passes {call['scenario']}", call, is_as_expected(call, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="of each scenario that the mended agent must pass")
    parser.add_argument("--agent", choices=AGENTS, help="default: both")
    parser.add_argument("--concurrency", type=int, help="default: 3 for Pipecat, and 2 for LiveKit")
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the runs and the agents' logs")
    options = parser.parse_args()
    placed, right, redialled = (Counter[tuple[str, str]]() for _ in range(3))
    with namespace() as enter, TemporaryDirectory() as temporary:
        if enter is None:
            sys.exit("This needs a network namespace.")
        folder = (options.out or Path(temporary)).resolve()
        for agent in [options.agent] if options.agent else AGENTS:
            at_once = options.concurrency or AGENTS[agent]
            for case, call, is_right in trials(enter, agent, folder / agent, options.runs, at_once):
                placed[agent, case] += 1
                right[agent, case] += is_right
                redialled[agent, case] += call["attempt"] > 1
                causes = [finding["message"] for finding in call["findings"]]
                print(f"{agent}, {case}: {call['verdict'].upper()} ({call['decided_by']})", *causes, flush=True)
    print("\n| Agent | Case | As expected | Dialled twice |\n|---|---|---|---|")
    for row, count in placed.items():
        print(f"| {' | '.join(row)} | {right[row]} of {count} | {redialled[row]} |")
    sys.exit(0 if right == placed else 1)


if __name__ == "__main__":
    main()
