"""The same calls for every side of the load benchmark, placed by `ringtest run`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from benchmarks.load.watch import RINGTEST, Look, Watched, serving, watch
from simulator.runs.execute.calibration import TRUTH_MS
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import RunResult

FRAMES_A_SECOND = 50
LINE = "I would like a room on Friday."


def scenario(
    rounds: int, interrupt: str = "Oh no I really meant Monday morning.", **options: object
) -> dict[str, object]:
    """A round takes about 13 s. Its cut falls on a loud sound, so Whisper is never asked whether it was one."""
    steps = [{"say": LINE}, {"interrupt": interrupt, "after": "1.5s"}] * rounds
    return {"turn_gap": "700ms", "time_limit": "20m", "steps": steps, **options}


@dataclass(frozen=True)
class Placed:
    result: RunResult
    watched: Watched
    folder: Path

    @property
    def call_s(self) -> float:
        return median(call.duration_ms for call in self.result.calls) / 1000

    @property
    def spans(self) -> list[tuple[float, float]]:
        answered = ((call.answered_at.timestamp(), call.duration_ms) for call in self.result.calls if call.answered_at)
        return [(at, at + duration_ms / 1000) for at, duration_ms in answered]

    @property
    def at_once(self) -> int:
        spans = self.spans
        return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)

    @property
    def all_up(self) -> tuple[Look, Look]:
        """The first and the last look while every call was up."""
        return self.watched.between(max(start for start, _ in self.spans), min(end for _, end in self.spans))

    @property
    def media_us(self) -> float:
        """The media processes' CPU for each call and frame, from the first answer to the last hang-up."""
        first, last = self.watched.between(min(self.spans)[0], max(end for _, end in self.spans))
        seconds = sum(min(end, last.at) - max(start, first.at) for start, end in self.spans)
        return (last.media_cpu_s - first.media_cpu_s) * 1e6 / (seconds * FRAMES_A_SECOND)

    @property
    def mb_for_each_call(self) -> float:
        """A media process may be loading until the first answer. All growth after that is put on the later calls."""
        first = next(look for look in self.watched.looks if look.at > min(self.spans)[0])
        return (self.all_up[1].live_mb - first.live_mb) / sum(start > first.at for start, _ in self.spans)

    @property
    def errors_ms(self) -> list[float]:
        samples = (each for call in self.result.calls for each in call.samples if each.metric in TRUTH_MS)
        return sorted(
            float("inf") if each.value is None else abs(each.value - TRUTH_MS[each.metric]) for each in samples
        )

    @property
    def lateness_ms(self) -> list[float]:
        """Each call's own p99."""
        return sorted(call.health.send_lateness_p99_ms or 0 for call in self.result.calls)


def place(folder: Path, url: str, calls: int, written: dict[str, object], *more: str, real_time: bool = True) -> Placed:
    folder = Path(mkdtemp(dir=folder))
    (folder / "call.json").write_text(json.dumps(written))
    options = ["--repeat", calls, "--concurrency", calls, "--no-transcribe", "--seed", 1, "--out", folder / "run"]
    options += more
    watched = watch([*RINGTEST, "run", folder / "call.json", "--target", url, *options], folder, _priority(real_time))
    result = load_result(folder / "run", "--out")
    troubles = [f"{call.verdict}: {each.message}" for call in result.calls for each in call.findings]
    sys.stderr.writelines(f"{line}\n" for line in (*result.warnings, *troubles[:3]))
    return Placed(result, watched, folder / "run")


@contextmanager
def far_end(*, has_ambience: bool = False, real_time: bool = True) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.load.far_end", *["--ambience"] * has_ambience]
    with serving(command, _priority(real_time)) as lines:
        yield next(lines)


def _priority(real_time: bool) -> dict[str, str]:
    return {"RINGTEST_REALTIME": str(int(real_time))}
