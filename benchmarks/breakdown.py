"""The error of each part of a latency, on real calls to the example agents with a known delay in each stage.

Pipecat and livekit-agents export their own spans, with their clocks right and wrong. All runs in a network namespace.
Exits 1 if a reply has no breakdown, a part is more than 30 ms out, or a clock lies beyond its stated uncertainty.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

from more_itertools import split_after

from simulator.runs.results.result import RunResult
from simulator.tape.trace import Stage
from tests.support.live import background, wait_for
from tests.support.namespace import start_again_inside

LIMIT_MS = 30
COLLECTOR = "127.0.0.1:4318"
DEV_SERVER = {"LIVEKIT_URL": "ws://127.0.0.1:7880", "LIVEKIT_API_KEY": "devkey", "LIVEKIT_API_SECRET": "secret"}
LINES = ("I would like a room on Friday.", "Is there one on the river?", "We are arriving on Monday morning.")
STAGES: tuple[Stage, ...] = get_args(Stage)


class Row(NamedTuple):
    name: str
    url: str
    has_spans: bool = True


ROWS = {
    "pipecat": [
        Row("Pipecat, spans and RTVI", "pipecat+ws://127.0.0.1:7860/ws-client"),
        Row("Pipecat, spans", "twilio+ws://127.0.0.1:7860/ws"),
        Row("Pipecat, RTVI", "pipecat+ws://127.0.0.1:7860/ws-client", has_spans=False),
    ],
    "livekit": [Row("LiveKit, spans", f"livekit+{DEV_SERVER['LIVEKIT_URL']}")],
}


@contextmanager
def started(command: list[str], sign: str, log: Path, environment: dict[str, str]) -> Iterator[None]:
    log.write_text("")
    with background(command, log, env=os.environ | environment) as process:
        wait_for(lambda: sign in log.read_text() or process.poll() is not None, 150)
        if process.poll() is not None:
            sys.exit(log.read_text())
        yield


@contextmanager
def planted_agent(framework: str, ahead_s: float, folder: Path) -> Iterator[None]:
    paths = [str(Path(__file__).parent / "planted" / "shifted_clock"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = DEV_SERVER | {
        "PYTHONPATH": os.pathsep.join(paths),
        "PLANTED_AHEAD_S": str(ahead_s),
        "PLANTED_LOG": str(folder / "truth.jsonl"),
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{COLLECTOR}",
    }
    python, log = [sys.executable, "-m"], folder / "agent.log"
    with ExitStack() as stack:
        if framework == "pipecat":
            command, sign = ["benchmarks.planted.pipecat_bot", "--host", "127.0.0.1"], "Uvicorn running"
        else:
            command, sign = ["benchmarks.planted.livekit_agent", "start", "--drain-timeout", "1"], "registered worker"
            own = (["livekit-server", "--dev", "--node-ip", "192.0.2.1"], "starting LiveKit server")
            stand_in = ([sys.executable, "-u", "-m", "tests.far_ends.livekit_server"], "Running on")
            stack.enter_context(started(*own if shutil.which(own[0][0]) else stand_in, folder / "server.log", {}))
        stack.enter_context(started([*python, *command], sign, log, environment))
        yield


def call(row: Row, turns: int, folder: Path, out: Path) -> RunResult:
    steps = [{"say": LINES[turn % len(LINES)]} for turn in range(turns)]
    scenario = {"greeting": "required", "turn_gap": "700ms", "retries": 0, "steps": steps}
    target = {"url": row.url} | ({"collector": COLLECTOR} if row.has_spans else {})
    (folder / "call.json").write_text(json.dumps(scenario))
    (folder / "ringtest.yaml").write_text(json.dumps({"targets": {"bot": target}}))
    command = [sys.executable, "-m", "simulator", "run", "call.json", "--target", "bot", "--out", str(out)]
    environment = os.environ | DEV_SERVER | {"LIVEKIT_AGENT_NAME": "front-desk"}
    done = subprocess.run([*command, "--json", "--no-transcribe"], cwd=folder, env=environment, capture_output=True)
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return RunResult.model_validate_json(done.stdout)


def true_parts(log: Path) -> list[dict[str, float]]:
    """For each reply after the greeting. A line that the agent heard in pieces waits only for the last."""
    (_, vad_ms), (_, endpointing_ms), *entries = map(json.loads, log.read_text().splitlines())
    _, *turns = split_after(entries, lambda entry: entry[0] == "tts")
    found = []
    for turn in turns:
        parts: dict[str, float] = dict.fromkeys(STAGES, 0) | {"endpointing": endpointing_ms}
        for stage, took_ms in turn:
            parts[stage] = took_ms + (0 if stage == "stt" else parts[stage])
        parts["stt"] = max(0, vad_ms + parts["stt"] - endpointing_ms)  # it begins as the VAD stops
        found.append(parts)
    return found


def measure(row: Row, ahead_s: float, turns: int, folder: Path) -> bool:
    (log := folder / "truth.jsonl").write_text("")
    out = folder / f"{row.name} {ahead_s:+g}"
    (placed,) = call(row, turns, folder, out).calls
    shutil.copy(log, out)
    samples = [each for each in placed.samples if each.metric == "response_latency_ms"]
    truths, breakdowns = true_parts(log), [each.breakdown for each in samples if each.breakdown]
    if not len(breakdowns) == len(truths) == turns:
        why = " ".join(finding.message for finding in placed.findings)
        print(f"| {row.name} | {ahead_s:+g} | {len(breakdowns)} of {turns} | {why} |", flush=True)
        return False
    pairs = list(zip(breakdowns, truths, strict=True))
    errors = [[parts[stage] - truth[stage] for parts, truth in pairs] for stage in STAGES]
    worst = [max(each, key=abs) for each in errors]
    offset_ms, unsure_ms = placed.health.agent_clock_offset_ms, placed.health.agent_clock_uncertainty_ms or 0
    clock_ms = 0 if offset_ms is None else offset_ms - ahead_s * 1000
    cells = [row.name, f"{ahead_s:+g}", f"{len(breakdowns)} of {turns}", *(f"{each:+.0f}" for each in worst)]
    cells += [f"{median(parts['unexplained'] for parts in breakdowns):.0f}"]
    cells += ["" if offset_ms is None else f"{clock_ms:+.0f} ({unsure_ms:.0f})"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return max(map(abs, worst)) <= LIMIT_MS and abs(clock_ms) <= unsure_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=ROWS, help="one framework")
    parser.add_argument("--ahead", type=float, nargs="+", default=[0, 5, -5], help="the agent's clock, in seconds")
    parser.add_argument("--turns", type=int, default=4, help="in each call")
    parser.add_argument("--keep", type=Path, help="a folder for the runs and the agents' logs")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        start_again_inside()
    print("The worst error of each part, the median of what is unexplained, and the clock's error, in ms.\n")
    print(f"| Agent | Clock, s | Replies | {' | '.join(STAGES)} | Unexplained | Clock error (stated bound) |")
    print("|---" * (len(STAGES) + 5) + "|", flush=True)
    are_right = []
    with TemporaryDirectory() as name:
        folder = (options.keep or Path(name)).resolve()
        folder.mkdir(exist_ok=True)
        for framework in [options.only] if options.only else ROWS:
            for ahead_s in options.ahead:
                # With no spans, the agent's clock is never read.
                rows = [row for row in ROWS[framework] if row.has_spans or ahead_s == options.ahead[-1]]
                with planted_agent(framework, ahead_s, folder):
                    are_right += [measure(row, ahead_s, options.turns, folder) for row in rows]
    sys.exit(0 if all(are_right) else 1)


if __name__ == "__main__":
    main()
