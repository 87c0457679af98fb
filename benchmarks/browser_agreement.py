"""Whether `browser+` and `webrtc+` give the same latencies for one real Pipecat bot.

The two take turns, in a network namespace. Exits 1 if their medians are further apart than the page's calls state.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.planted import canned
from tests.support.example_agents import started, voice_page
from tests.support.live import RINGTEST, write_config, write_scenario
from tests.support.namespace import start_again_inside
from tests.support.virtual import INTERRUPT

METRICS = ("response_latency_ms", "stop_latency_ms")
# Whisper's time varies by more than the bound, so the bot's speech is canned.
CANNED_BOT = [sys.executable, "-m", "benchmarks.planted.canned_pipecat_bot", "--host", "127.0.0.1"]
# On one of the two codecs, the turn model takes "I would like a room on Friday." for unfinished, and waits 3 s.
QUESTION = "Do you have a room for Friday?"
SCENARIO = {
    "greeting": "required",
    "turn_gap": "800ms",
    "steps": [{"say": QUESTION, "timeout": "30s"}, INTERRUPT | {"after": "1.2s", "timeout": "30s"}, "hangup"],
}


def call(folder: Path, target: str, seed: int) -> dict[str, Any]:
    options = ["--config", folder / "ringtest.yaml", "--target", target, "--out", folder / f"{target}-{seed}"]
    command = [*RINGTEST, "run", folder / "call.json", *options, "--seed", seed, "--json", "--no-transcribe"]
    return json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE).stdout)["calls"][-1]


def values(calls: list[dict[str, Any]], metric: str) -> list[float]:
    return [each["value"] for call in calls for each in call["samples"] if each["metric"] == metric]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10, help="each way")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        start_again_inside()
    bots_core, *ours = os.sched_getaffinity(0)  # else Chromium would slow the bot's turn model
    on_its_own_core = ["taskset", "--cpu-list", str(bots_core)]
    os.sched_setaffinity(0, ours)
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_scenario(folder, SCENARIO)
        canned.render(folder / "voice")
        voice = {"PLANTED_VOICE": str(folder / "voice")}
        with (
            started(on_its_own_core, CANNED_BOT, folder / "bot.log", "Uvicorn running", voice),
            voice_page([], folder) as page,
        ):
            write_config(folder, {"page": page, "direct": {"url": "webrtc+http://127.0.0.1:7860/api/offer"}})
            call(folder, "direct", 0)  # the bot's first call is slow
            pairs = [[call(folder, way, seed) for way in ("direct", "page")] for seed in range(1, options.calls + 1)]
    direct, paged = ([each for each in calls if each["verdict"] == "pass"] for calls in zip(*pairs, strict=True))
    bounds = [each["health"]["line_uncertainty_ms"] for each in paged]
    print(f"Of {options.calls} calls each, {len(direct)} passed on webrtc+ and {len(paged)} on browser+.")
    print(f"Those state a bound of {min(bounds):.0f} to {max(bounds):.0f} ms, with a median of {median(bounds):.0f}.")
    print("| Metric | `webrtc+` | `browser+` | Difference of the medians |\n|---|---|---|---|")
    differences = []
    for metric in METRICS:
        both = [values(calls, metric) for calls in (direct, paged)]
        differences.append(median(both[1]) - median(both[0]))
        cells = " | ".join(f"{median(each):.0f} ({min(each):.0f} to {max(each):.0f})" for each in both)
        print(f"| `{metric}` | {cells} | {differences[-1]:+.0f} |")
    sys.exit(0 if max(map(abs, differences)) <= median(bounds) else 1)


if __name__ == "__main__":
    main()
