"""`probe` and `hunt` on the real Pipecat bot and the real LiveKit worker, with canned speech and a canned model.

  datasheet     Every probe, with the framework's stock settings.
  a setting     That setting is changed, and its probe must move by as much, to within 100 ms.
  planted-hunt  `hunt` must find the race of benchmarks/planted/race.py, with its edges within 100 ms.
  stock-hunt    `hunt` with nothing planted. What it finds is shown, and fails nothing.

`livekit` is the worker in a room. `livekit-socket` is its session on a plain WebSocket, which bears more calls at once.
Each run has its own agent in its own network namespace. A probe often has one call up, so several runs go at once.
Exits 1 if a part misses its goal.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.planted import canned
from benchmarks.planted.race import WINDOW_MS, HeardStart
from simulator.experiments.records import ProbeResult, RaceWindow
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import RESULT_FILE, RunResult
from tests.far_ends.targets import ROOT
from tests.support.example_agents import DEV_SERVER, started
from tests.support.live import RINGTEST
from tests.support.namespace import namespace

CALLS_AT_ONCE = {"pipecat": 3, "livekit": 1, "livekit-socket": 4}  # in each run. These suit two cores.
RUNS_AT_ONCE = 6
TOLERANCE_MS = 100
_SAME_START_S = 0.5
_STARTING = threading.Lock()  # to import a framework takes a core for seconds


class SettingChange(NamedTuple):
    probe: str
    before_s: float
    after_s: float
    is_stock: bool = True  # the agent before the change is the datasheet's, so it need not be probed again
    held: Mapping[str, float] = {}  # other settings, the same before and after


CHANGES = {
    "pipecat": {
        # Smart Turn adds 3 s to some pauses and not to others, and a longer stop_secs changes which.
        "stop_secs": SettingChange("endpointing_ms", 0.2, 0.7, is_stock=False, held={"smart_turn_secs": 0}),
        "start_secs": SettingChange("barge_in_min_speech_ms", 0.2, 0.5),
        "user_idle_timeout": SettingChange("idle_prompt_ms", 4, 6, is_stock=False),
    },
    "livekit": {
        "min_delay": SettingChange("endpointing_ms", 0.5, 1.0),
        "min_duration": SettingChange("barge_in_min_speech_ms", 0.5, 0.9),
        "false_interruption_timeout": SettingChange("false_stop_resume_ms", 2.0, 1.2),
    },
}
CHANGES["livekit-socket"] = CHANGES["livekit"]
PARTS = {agent: ["datasheet", *changes, "planted-hunt", "stock-hunt"] for agent, changes in CHANGES.items()}


class TrialRow(NamedTuple):
    subject: str
    found: str
    expected: str = ""
    is_met: bool | None = None  # None: it has no goal


@contextmanager
def canned_agent(enter: list[str], agent: str, log: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Yields its target's URL."""
    python = [sys.executable, "-m"]
    with ExitStack() as stack:
        if agent == "pipecat":
            bot = [*python, "benchmarks.planted.canned_pipecat_bot", "--host", "127.0.0.1"]
            stack.enter_context(started(enter, bot, log, "Uvicorn running", environment))
            yield "pipecat+ws://127.0.0.1:7860/ws-client"
        elif agent == "livekit-socket":
            session = [*python, "benchmarks.planted.canned_livekit_socket"]
            stack.enter_context(started(enter, session, log, "Running on", environment))
            yield "ws://127.0.0.1:7861/"
        else:
            server = [*python, "tests.far_ends.livekit_server"]
            stack.enter_context(started(enter, server, log.with_suffix(".server.log"), ""))
            worker = [*python, "benchmarks.planted.canned_livekit_agent", "start", "--drain-timeout", "1"]
            stack.enter_context(started(enter, worker, log, "registered worker", DEV_SERVER | environment))
            yield f"livekit+{DEV_SERVER['LIVEKIT_URL']}"


class TrialRun(NamedTuple):
    agent: str
    name: str
    command: tuple[str, ...]
    planted: Mapping[str, object] = {}

    def folder(self, out: Path) -> Path:
        return out / self.agent / self.name


def runs_of(agent: str, part: str, options: argparse.Namespace) -> list[TrialRun]:
    """A setting has two: before its change, and after."""
    datasheet = TrialRun(agent, "datasheet", ("probe",))
    if part == "datasheet":
        return [datasheet]
    if part == "stock-hunt":
        return [TrialRun(agent, part, ("hunt",))]
    if part == "planted-hunt":
        return [TrialRun(agent, part, ("hunt",), {"race_log": options.out / agent / f"{part}.race.jsonl"})]
    change = CHANGES[agent][part]
    before, after = (
        TrialRun(agent, f"{part}-{1000 * value:.0f}", ("probe", "--only", change.probe), {**change.held, part: value})
        for value in (change.before_s, change.after_s)
    )
    has_a_datasheet = "datasheet" in options.parts or (datasheet.folder(options.out) / RESULT_FILE).exists()
    return [datasheet if change.is_stock and has_a_datasheet else before, after]


def place(run: TrialRun, options: argparse.Namespace) -> None:
    """A run that has finished in that folder is not placed again, so a trial can go on where it stopped."""
    out = run.folder(options.out)
    if (out / RESULT_FILE).exists() and load_result(out, "--out").status == "finished":
        return
    shutil.rmtree(out, ignore_errors=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    for stale in out.parent.glob(f"{run.name}.*"):
        stale.unlink()
    planted = {**run.planted, "voice": options.out / "voice"}
    environment = {f"PLANTED_{key.upper()}": str(value) for key, value in planted.items()}
    words = [*run.command, "--out", out, "--seed", options.seed, "--no-transcribe"]
    words += ["--concurrency", options.concurrency or CALLS_AT_ONCE[run.agent]]
    words += ["--rate", 1]  # or the calls of a round would all need the agent's CPU at the same moments
    words += ["--budget", options.budget] if options.budget else []
    with namespace() as enter, ExitStack() as stack, out.with_suffix(".txt").open("w") as output:
        if enter is None:
            sys.exit("This needs a network namespace.")
        with _STARTING:
            url = stack.enter_context(canned_agent(enter, run.agent, out.with_suffix(".log"), environment))
        began, keys = time.monotonic(), os.environ | DEV_SERVER | {"LIVEKIT_AGENT_NAME": "front-desk"}
        command = [*enter, *RINGTEST, *map(str, words), "--target", url]
        subprocess.run(command, cwd=ROOT, env=keys, stdout=output, stderr=output, check=False)
    print(f"{run.agent}, {run.name}: {time.monotonic() - began:.0f} s. See {output.name}", flush=True)


def rows_of(part: str, runs: list[TrialRun], out: Path) -> Iterator[TrialRow]:
    if missing := [run.name for run in runs if not (run.folder(out) / RESULT_FILE).exists()]:
        yield TrialRow(missing[0], "the run left no result", is_met=False)
        return
    results = [load_result(run.folder(out), "--out") for run in runs]
    if part == "datasheet":
        yield from (TrialRow(name, shown(each)) for name, each in results[0].probes.items())
    elif part == "stock-hunt":
        yield from other_findings(results[0])
    elif part == "planted-hunt":
        yield from planted_race(results[0], Path(runs[0].planted["race_log"]))
    else:
        change = CHANGES[runs[0].agent][part]
        yield moved_by(change, *(each.probes[change.probe] for each in results))


def moved_by(change: SettingChange, before: ProbeResult, after: ProbeResult) -> TrialRow:
    found, wanted = f"{shown(before)}, then {shown(after)}", 1000 * (change.after_s - change.before_s)
    if before.value is None or after.value is None:
        return TrialRow(change.probe, found, f"{wanted:+.0f} ms", False)
    moved = after.value - before.value
    return TrialRow(change.probe, f"{found}: {moved:+.0f} ms", f"{wanted:+.0f} ms", abs(moved - wanted) <= TOLERANCE_MS)


def shown(probe: ProbeResult) -> str:
    if probe.value is None:
        return f"{probe.outcome.replace('_', ' ')}. {probe.note}".rstrip(". ")
    low, high = ("?" if each is None else f"{each:g}" for each in (probe.low, probe.high))
    return f"{probe.value:g} {probe.unit} ({low} to {high}, {probe.tries} tries)"


def described(window: RaceWindow) -> str:
    return f"{window.low_ms:.0f} to {window.high_ms:.0f} ms, {window.failed} of {window.tries} repeats"


def other_findings(result: RunResult, but: RaceWindow | None = None) -> Iterator[TrialRow]:
    for each in result.windows:
        if each is not but:
            yield TrialRow(f"{each.symptom} at {each.anchor}, by {each.stimulus}", described(each))
    yield from (TrialRow("loose end", f"{each.finding} {each.why}") for each in result.loose_ends)
    if not result.windows:
        yield TrialRow("no window", result.summary or "")


def planted_race(result: RunResult, log: Path) -> Iterator[TrialRow]:
    window = next((each for each in result.windows if (each.anchor, each.symptom) == ("line_end", "goes_mute")), None)
    starts = [HeardStart(*json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []
    lags = list(vad_lags_ms(result, starts))
    low, high = (edge - median(lags or [0]) for edge in WINDOW_MS)
    truth = f"{low:.0f} to {high:.0f} ms. It went mute in {sum(each.went_mute for each in starts)} calls."
    truth += f" Its VAD's lag was {min(lags):.0f} to {max(lags):.0f} ms." if lags else ""
    is_met = bool(window and lags and max(abs(window.low_ms - low), abs(window.high_ms - high)) <= TOLERANCE_MS)
    yield TrialRow("the planted race", described(window) if window else "not found", truth, is_met)
    yield from other_findings(result, but=window)


def vad_lags_ms(result: RunResult, starts: list[HeardStart]) -> Iterator[float]:
    """How much longer each gap was to the agent than on the line, since a VAD dates both its ends loosely."""
    for call in result.calls:
        own = [each for each in starts if each.call == call.id]
        played = [each for each in call.events if each.start_ms is not None and each.kind not in ("wait", "expect")]
        for line, cue in pairwise(played if call.answered_at else []):
            unix_s = call.answered_at.timestamp() + (cue.start_ms - call.answered_ms) / 1000
            heard = next((each for each in own if abs(each.unix_s - unix_s) < _SAME_START_S), None)
            if heard and line.end_ms:
                yield heard.gap_ms - (cue.start_ms - line.end_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = list(dict.fromkeys(part for parts in PARTS.values() for part in parts))
    parser.add_argument("--parts", nargs="+", choices=known, default=known, metavar="PART", help=", ".join(known))
    parser.add_argument("--agents", nargs="+", choices=PARTS, default=["pipecat", "livekit-socket"])
    parser.add_argument("--out", type=Path, required=True, help="keeps the runs and logs. Runs in it are reused.")
    parser.add_argument("--concurrency", type=int, help=f"in each run. Default: {CALLS_AT_ONCE}")
    parser.add_argument("--runs-at-once", type=int, default=RUNS_AT_ONCE)
    parser.add_argument("--budget", type=int, help="the most calls of each run")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.out = options.out.resolve()
    canned.render(options.out / "voice")
    parts = [(agent, part) for part in options.parts for agent in options.agents if part in PARTS[agent]]
    runs = {(agent, part): runs_of(agent, part, options) for agent, part in parts}
    distinct = {(run.agent, run.name): run for own in runs.values() for run in own}.values()
    for command in ("probe", "hunt"):  # a hunt keeps all its lines busy, which leaves no room for probes
        with ThreadPoolExecutor(options.runs_at_once) as threads:
            list(threads.map(partial(place, options=options), [run for run in distinct if run.command[0] == command]))
    rows = [(*key, row) for key, own in sorted(runs.items()) for row in rows_of(key[1], own, options.out)]
    print("\n| Agent | Part | Of | Found | Expected | Met |\n|---|---|---|---|---|---|")
    for agent, part, row in rows:
        met = {True: "Yes", False: "No", None: ""}[row.is_met]
        print(f"| {agent} | {part} | {row.subject} | {row.found} | {row.expected} | {met} |")
    sys.exit(1 if any(row.is_met is False for *_, row in rows) else 0)


if __name__ == "__main__":
    main()
