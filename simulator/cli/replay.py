"""`ringtest replay`."""

import json
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from simulator.api.arguments import RunArguments
from simulator.cli.output import Output
from simulator.cli.run import run_here
from simulator.replays.replay import Replay
from simulator.report.replay import print_replay, print_side_by_side
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError


def replay_and_run(make: Callable[..., list[Replay]], run: RunArguments | None, output: Output) -> int:
    if run:  # before minutes of transcription
        load_config(run.config).find_target(run.target, run.variables)
        output.clear()
    console = output.console
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that a download is deleted
    replays = make(on_each=partial(print_replay, console))
    kept = [each for each in replays if each.scenario]
    if len(replays) > 1 or not kept:
        has_dropped_some = any(not (each.scenario or each.error) for each in replays)
        advice = " Only those that fail are kept, unless you add --keep-all." if has_dropped_some else ""
        console.print(f"Kept {len(kept)} of {len(replays)} calls.{advice}", highlight=False)
    has_errors = any(each.error for each in replays)
    if run is None:
        if output.as_json:
            print(json.dumps({"replays": [each.model_dump(mode="json") for each in replays]}, indent=2))
        return 2 if has_errors else 0
    if has_errors or not kept:
        why = "not every call could be read" if has_errors else "no call was kept"
        raise InputError(f"nothing was dialled, since {why}")
    result, folder = run_here(replace(run, scenarios=[str(each.scenario) for each in kept]), output)
    for made in kept:
        if call := next((call for call in result.calls if call.scenario == made.name and call.events), None):
            print_side_by_side(console, made, call)
    return output.show(result, folder)
