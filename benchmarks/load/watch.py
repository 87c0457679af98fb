"""Runs a command, and follows the CPU and memory of its processes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

RINGTEST = [sys.executable, "-m", "simulator"]

_EVERY_S = 0.5


@dataclass(frozen=True)
class Look:
    at: float  # on the wall clock, as a result's times are
    cpu_s: float  # of every process
    media_cpu_s: float
    live_mb: float  # of the control and media processes, which hold the live calls


@dataclass(frozen=True)
class Watched:
    cpu_s: float
    peak_mb: float  # of its largest process
    exit_code: int
    output: str
    looks: list[Look]
    stolen: float  # the share of this machine's time that its host gave to others

    def between(self, start: float, end: float) -> tuple[Look, Look]:
        inside = [look for look in self.looks if start <= look.at <= end]
        return inside[0], inside[-1]


def watch(command: Sequence[object], folder: Path, env: Mapping[str, str] | None = None) -> Watched:
    with (folder / "stdout").open("w") as output, (folder / "stderr").open("w") as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=os.environ | (env or {}))
    root, looks, before = psutil.Process(process.pid), [], psutil.cpu_times()
    try:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                looks.append(_look(root))
            time.sleep(_EVERY_S)
    except BaseException:
        process.terminate()
        raise
    process.returncode, usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
    cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    after = psutil.cpu_times()
    stolen = (after.steal - before.steal) / (sum(after) - sum(before))
    return Watched(cpu_s, peak_mb, process.returncode, (folder / "stdout").read_text(), looks, stolen)


@contextmanager
def serving(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[Iterator[str]]:
    """Yields the lines that it prints."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=os.environ | (env or {})
    ) as process:
        try:
            yield map(str.strip, process.stdout)
        finally:
            process.terminate()


def _look(root: psutil.Process) -> Look:
    children = root.children()
    media = [child for child in children if "simulator.engine.media_process" in child.cmdline()]
    cpu_s, media_cpu_s = (sum(sum(each.cpu_times()[:2]) for each in group) for group in ([root, *children], media))
    # Pages of files are left out, since the system drops idle ones, which would hide growth.
    live_bytes = sum(memory.rss - memory.shared for memory in (each.memory_info() for each in (root, *media)))
    return Look(time.time(), cpu_s, media_cpu_s, live_bytes / 1e6)
