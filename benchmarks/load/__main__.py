"""ringtest under load, beside SIPp and a Pipecat pipeline. It takes 40 minutes, on Linux. Name parts for fewer."""

import io
import json
import os
import sys
from collections import Counter
from contextlib import redirect_stderr
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.load import sipp
from benchmarks.load.calls import LINE, Placed, far_end, place, scenario
from benchmarks.load.floor import floor_us
from benchmarks.load.watch import RINGTEST, serving, watch
from simulator.audio.codecs.files import read_recording, write_mono, write_recording
from simulator.audio.samples import to_signal
from simulator.runs.execute.calibration import AGENT
from simulator.scoring.statistics import percentile
from simulator.spec.scenario.persona import Persona
from simulator.speech.lines import voiced_line

_NOISE = {"bed": "car", "snr_db": 25}
_STREAMS = {"twilio": 8, "webrtc": 3}  # as many as the far end and the pipeline both keep up with on two cores


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _table(*headings: str) -> None:
    print()
    _row(*headings)
    _row(*["---"] * len(headings))


def _warmed_up(folder: Path, url: str, written: dict[str, object]) -> dict[str, object]:
    """So that no figure includes the rendering of its lines."""
    with redirect_stderr(io.StringIO()):  # it is inconclusive, being cut short
        place(folder, url, 1, written | {"time_limit": "2s"})
    return written


def _sip_row(line: str, placed: Placed, sipp_s: float | None = None) -> None:
    counts, cpu_s, lateness = (
        Counter(call.verdict for call in placed.result.calls),
        placed.watched.cpu_s,
        placed.lateness_ms,
    )
    _row(
        line,
        f"{placed.at_once} of {len(placed.result.calls)}",
        ", ".join(
            f"{counts[verdict]} {verdict}" for verdict in ("pass", "inconclusive", "fail", "error") if counts[verdict]
        ),
        f"{cpu_s:.0f}",
        f"{sipp_s:.1f} (1 to {cpu_s / sipp_s:.1f})" if sipp_s else "",
        f"{placed.media_us:.0f}",
        f"{median(lateness):.1f}, {lateness[-1]:.1f}",
        f"{percentile(placed.errors_ms, 50):.0f}" if placed.errors_ms and "ambience" not in line else "",
        f"{placed.watched.stolen:.0%}",
    )


def sip(folder: Path) -> None:
    _table(
        "Line",
        "At once",
        "Verdicts",
        "CPU, s",
        "SIPp's",
        "Media, µs",
        "Lateness p99: median, worst",
        "Error, ms",
        "Stolen",
    )
    for real_time in (True, False):
        with far_end(real_time=real_time) as url:
            written = _warmed_up(folder, url, scenario(2))
            for calls in (20, 100, 200, 500) if real_time else (100, 200):
                placed, sipp_s = place(folder, url, calls, written, real_time=real_time), None
                if real_time and calls == 200:
                    sipp_s = sipp.stream(folder, url, calls, placed.folder / placed.result.calls[0].recording).cpu_s
                _sip_row("quiet" if real_time else "quiet, no priority", placed, sipp_s)
    with far_end(has_ambience=True) as url:
        _sip_row("ambience", place(folder, url, 200, _warmed_up(folder, url, scenario(2, noise=_NOISE))))
    print(
        "\nFor each call and frame, the system calls alone take {:.0f} µs, and the detector {:.0f}.".format(*floor_us())
    )


def length(folder: Path) -> None:
    """The call that only waits longer tells the cost of time from that of steps."""
    calls = 40
    _table("Calls", "Length, s", "Steps", "Passed", "CPU, s", "MB for each call, at its end")
    with far_end() as url:
        for rounds, waits in ((4, []), (4, [{"wait": "530s"}]), (43, [])):
            written = scenario(rounds)
            written["steps"] += waits
            placed = place(folder, url, calls, _warmed_up(folder, url, written), "--rate", "10")
            passed = sum(call.verdict == "pass" for call in placed.result.calls)
            costs = f"{placed.watched.cpu_s:.1f}", f"{placed.mb_for_each_call:.2f}"
            _row(calls, f"{placed.call_s:.0f}", len(written["steps"]), passed, *costs)


def pipecat(folder: Path) -> None:
    _table("Line", "Calls", "Passed", "Whole command: ours, Pipecat's, s", "While all are up: ours, Pipecat's, cores")
    write_mono(line := folder / "line.wav", [voiced_line(LINE, Persona(), 16_000).signal], 16_000)
    timing = ["--response", f"{AGENT.response_ms}ms", "--stop", f"{AGENT.stop_ms}ms"]
    with serving([*RINGTEST, "agent", "--port", "0", "--http-port", "0", *timing]) as printed:
        urls: dict[str, str] = {}
        while not urls.keys() >= _STREAMS.keys():
            url = next(printed)
            urls[url.partition("+")[0]] = url
        for kind, calls in _STREAMS.items():
            ours = place(folder, urls[kind], calls, _warmed_up(folder, urls[kind], scenario(4)))
            options = ["--calls", calls, "--seconds", ours.call_s, "--line", line, "--out", folder / kind]
            theirs = watch([sys.executable, "-m", "benchmarks.load.pipecat_caller", urls[kind], *options], folder)
            if theirs.exit_code:
                raise SystemExit(f"The pipeline heard no agent: {(folder / 'stderr').read_text()}")
            print("Turns that the pipeline heard:", json.loads(theirs.output)["agent_turns"], file=sys.stderr)
            ended = theirs.looks[-1].at
            windows = ours.all_up, theirs.between(ended - ours.call_s + 5, ended - 10)
            cores = [(last.cpu_s - first.cpu_s) / (last.at - first.at) for first, last in windows]
            _row(
                kind,
                calls,
                sum(call.verdict == "pass" for call in ours.result.calls),
                f"{ours.watched.cpu_s:.1f}, {theirs.cpu_s:.1f} ({ours.watched.cpu_s / theirs.cpu_s:.0%})",
                f"{cores[0]:.2f}, {cores[1]:.2f} ({cores[0] / cores[1]:.0%})",
            )


def score(folder: Path) -> None:
    """One call, repeated for an hour. It has no short overlap, since Whisper would be asked what each one was."""
    written = scenario(2, "Oh no I really meant Monday morning and not Friday at all.", turn_gap="1.5s")
    with far_end() as url:
        placed = place(folder, url, 1, written)
    channels, rate = read_recording(placed.folder / placed.result.calls[0].recording)
    write_recording(
        hour := folder / "hour.wav", *(np.resize(to_signal(each), 3600 * rate) for each in channels.T), rate
    )
    options = ["--agent-channel", "right", "--no-transcribe", "--out", folder / "hour"]
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    runs = sorted(
        (watch([*one_core, *RINGTEST, "score", hour, *options], folder) for _ in range(3)), key=lambda each: each.cpu_s
    )
    if any(each.exit_code for each in runs):
        raise SystemExit(f"The hour did not pass: {runs[0].output}")
    cpu_s, peak_mb = runs[1].cpu_s, runs[1].peak_mb
    print(f"\nAn hour is scored in {cpu_s:.1f} s and {peak_mb:.0f} MB: {3600 / cpu_s:.0f} times real time.")


def main() -> None:
    parts = {part.__name__: part for part in (sip, pipecat, score, length)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
