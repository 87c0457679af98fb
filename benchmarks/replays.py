"""The round trip from a recording to a verdict, how much of real callers' speech is kept, and memory for an hour."""

import os
import subprocess
import sys
import time
import wave
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import simulator
from simulator.logs import configure_logging
from tests.support.replays import STEPS, cue_offsets_ms, recorded, replayed, run_against, share_of_speech_kept

_FAULTY = {"faults": ["stops-for-anything"]}


def round_trips(folder: Path) -> None:
    print(
        "| Behind the caller | Original | Same agent | Healthy, 700 ms slower | Cue error, ms |\n|---|---|---|---|---|"
    )
    errors = []
    for seed, noise in enumerate(("none", "none", "car", "office", "street", "cafe")):
        rate = (8000, 16_000)[seed % 2]
        call, wav = recorded(folder / str(seed), STEPS, rate=rate, agent=_FAULTY, noise=noise, seed=seed)
        made, _ = replayed(folder / str(seed) / "out", wav)
        runs = run_against(made, **_FAULTY), run_against(made, response_ms=1500)
        pairs = (zip(cue_offsets_ms(run.calls[0]), cue_offsets_ms(call.score), strict=True) for run in runs)
        own = [abs(now - then) for each in pairs for now, then in each]
        errors += own
        verdicts = f"{made.original_verdict} | {runs[0].verdict} | {runs[1].verdict}"
        print(f"| {noise}, {rate // 1000} kHz | {verdicts} | {max(own):.0f} |", flush=True)
    print(f"Of {len(errors)} cues, the median error is {median(errors):.0f} ms.")


def an_hour(folder: Path) -> None:
    _, wav = recorded(folder, STEPS, rate=16_000, agent=_FAULTY, noise="office")
    with wave.open(str(wav)) as call, wave.open(str(folder / "hour.wav"), "wb") as hour:
        hour.setparams(call.getparams())
        frames = call.readframes(call.getnframes())
        for _ in range(3600 * 16_000 // call.getnframes() + 1):
            hour.writeframes(frames)
    options = ["--out", folder / "out", "--agent-channel", "right", "--no-transcribe"]
    started = time.monotonic()
    # Through a small process, since a direct child would start out with this one's peak.
    measure = "import os, subprocess, sys; p = subprocess.Popen(sys.argv[1:]); print(os.wait4(p.pid, 0)[2].ru_maxrss)"
    command = [
        sys.executable,
        "-c",
        measure,
        sys.executable,
        "-m",
        "simulator",
        "replay",
        folder / "hour.wav",
        *options,
    ]
    *_, wrote, peak = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    peak_mb = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(
        f"An hour at 16 kHz: {peak_mb:.0f} MB at most, {time.monotonic() - started:.0f} s. {wrote.partition(': ')[2]}"
    )


def real_calls(folder: Path) -> None:
    if recordings := os.environ.get("RINGTEST_RECORDINGS"):
        banks = Path(recordings, "bank-calls")
        for made in simulator.replay(banks, folder / "banks", keep_all=True):
            print(f"{made.name}: {share_of_speech_kept(made, banks / f'{made.name}.json'):.1%} of the caller's speech")


def main() -> None:
    configure_logging(verbose=False)
    for part in (round_trips, real_calls, an_hour):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
