"""`probe` and `hunt` on the real Pipecat bot and the real LiveKit worker, with canned speech and a canned model.

  datasheet     Every probe, with the framework's stock settings.
  a setting     That setting is changed, and its probe must move by as much, to within 100 ms.
  planted-hunt  `hunt` must find the race of benchmarks/planted/race.py, with its edges within 100 ms.
  stock-hunt    `hunt` with nothing planted. What it finds is shown, and fails nothing.

`livekit` is the worker in a room. `livekit-socket` is its session on a plain WebSocket, which bears more calls at once.
Each agent runs in its own network namespace, and all run at the same time. Exits 1 if a part misses its goal.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.planted import canned
from benchmarks.planted.race import WINDOW_MS, HeardStart
from simulator.experiments.records import ProbeResult, RaceWindow
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import RunResult
from tests.far_ends.targets import ROOT
from tests.support.example_agents import DEV_SERVER, started
from tests.support.live import RINGTEST
from tests.support.namespace import namespace

CALLS_AT_ONCE = {"pipecat": 5, "livekit": 2, "livekit-socket": 8}  # on two cores, with two agents going
TOLERANCE_MS = 100
_SAME_START_S = 0.5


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


@dataclass
class AgentTrial:
    agent: str
    enter: list[str]
    options: argparse.Namespace

    @property
    def folder(self) -> Path:
        return self.options.out / self.agent

    def result_of(self, name: str, command: list[str], **planted: object) -> RunResult:
        """A run that the folder already has is not placed again, so a trial can go on where it stopped."""
        out, began = self.folder / name, time.monotonic()
        if not (out / "result.json").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            for stale in self.folder.glob(f"{name}.*"):
                stale.unlink()
            planted["voice"] = self.options.out / "voice"
            environment = {f"PLANTED_{key.upper()}": str(value) for key, value in planted.items()}
            with canned_agent(self.enter, self.agent, self.folder / f"{name}.log", environment) as url:
                self._place(command, url, out)
        result = load_result(out, "--out")
        measured = f"{sum(call.counted for call in result.calls)} of {len(result.calls)} calls measured"
        print(f"{self.agent}, {name}: {measured}, {time.monotonic() - began:.0f} s. {result.summary}", flush=True)
        return result

    def _place(self, command: list[str], url: str, out: Path) -> None:
        at_once = self.options.concurrency or CALLS_AT_ONCE[self.agent]
        options = ["--target", url, "--out", out, "--concurrency", at_once, "--seed", self.options.seed]
        options += ["--rate", 1]  # or the calls of a round would all need the agent's CPU at the same moments
        options += ["--budget", self.options.budget] if self.options.budget else []
        keys = [f"{name}={value}" for name, value in (DEV_SERVER | {"LIVEKIT_AGENT_NAME": "front-desk"}).items()]
        words = [*self.enter, "env", *keys, *RINGTEST, *command, *options, "--no-transcribe"]
        with (self.folder / f"{out.name}.txt").open("w") as output:
            subprocess.run(list(map(str, words)), cwd=ROOT, stdout=output, stderr=output, check=False)

    def rows(self, part: str) -> Iterator[TrialRow]:
        if part == "datasheet":
            yield from (TrialRow(name, shown(each)) for name, each in self.result_of(part, ["probe"]).probes.items())
        elif part == "stock-hunt":
            yield from other_findings(self.result_of(part, ["hunt"]))
        elif part == "planted-hunt":
            log = self.folder / f"{part}.race.jsonl"
            yield from planted_race(self.result_of(part, ["hunt"], race_log=log), log)
        else:
            yield self._moved_by(part, CHANGES[self.agent][part])

    def _moved_by(self, setting: str, change: SettingChange) -> TrialRow:
        def probed(value_s: float) -> ProbeResult:
            name, command = f"{setting}-{1000 * value_s:.0f}", ["probe", "--only", change.probe]
            return self.result_of(name, command, **change.held, **{setting: value_s}).probes[change.probe]

        is_known = change.is_stock and (self.folder / "datasheet/result.json").exists()
        before = load_result(self.folder / "datasheet", "--out").probes[change.probe] if is_known else None
        before, after = before or probed(change.before_s), probed(change.after_s)
        found, wanted = f"{shown(before)}, then {shown(after)}", 1000 * (change.after_s - change.before_s)
        if before.value is None or after.value is None:
            return TrialRow(change.probe, found, f"{wanted:+.0f} ms", False)
        moved = after.value - before.value
        is_met = abs(moved - wanted) <= TOLERANCE_MS
        return TrialRow(change.probe, f"{found}: {moved:+.0f} ms", f"{wanted:+.0f} ms", is_met)


def shown(probe: ProbeResult) -> str:
    if probe.value is None:
        return f"{probe.outcome.replace('_', ' ')}. {probe.note}".rstrip(". ")
    return f"{probe.value:g} {probe.unit} ({probe.low} to {probe.high}, {probe.tries} tries)"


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


def trial_of(agent: str, options: argparse.Namespace) -> list[tuple[str, str, TrialRow]]:
    with namespace() as enter:
        if enter is None:
            sys.exit("This needs a network namespace.")
        trial = AgentTrial(agent, enter, options)
        parts = [part for part in PARTS[agent] if part in (options.parts or PARTS[agent])]
        return [(agent, part, row) for part in parts for row in trial.rows(part)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = list(dict.fromkeys(part for parts in PARTS.values() for part in parts))
    parser.add_argument("--parts", nargs="+", choices=known, metavar="PART", help=f"default: {', '.join(known)}")
    parser.add_argument("--agents", nargs="+", choices=PARTS, default=["pipecat", "livekit-socket"])
    parser.add_argument("--out", type=Path, required=True, help="keeps the runs and logs. Runs in it are reused.")
    parser.add_argument("--concurrency", type=int, help=f"default: {CALLS_AT_ONCE}")
    parser.add_argument("--budget", type=int, help="the most calls of each run")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.out = options.out.resolve()
    canned.render(options.out / "voice")
    with ThreadPoolExecutor() as threads:
        rows = [row for own in threads.map(partial(trial_of, options=options), options.agents) for row in own]
    print("\n| Agent | Part | Of | Found | Expected | Met |\n|---|---|---|---|---|---|")
    for agent, part, row in rows:
        met = {True: "Yes", False: "No", None: ""}[row.is_met]
        print(f"| {agent} | {part} | {row.subject} | {row.found} | {row.expected} | {met} |")
    sys.exit(1 if any(row.is_met is False for *_, row in rows) else 0)


if __name__ == "__main__":
    main()
