"""From `make demo` in a clean clone to its first verdict, with no cache of packages, models or speech."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

_ROOT = Path(__file__).parents[1]
_CACHES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE", "RINGTEST_CACHE", "XDG_CACHE_HOME")
_NOT_A_NEWCOMERS = ("PYTHONPATH", "VIRTUAL_ENV", "RINGTEST_VOICES", "OPENBLAS_NUM_THREADS", "MAKEFLAGS")
_VERDICT = re.compile(r"(\[\d+/\d+\] )?(PASS|FAIL)\b")
_COLUMNS = ("Installed, s", "First verdict, s", "Ended, s", "CPU, s", ".venv, MB")


def _cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _measure(revision: str, folder: Path) -> tuple[float, ...]:
    clone = folder / "ringtest"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", _ROOT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", revision], cwd=clone, check=True)
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_A_NEWCOMERS}
    environment |= {name: str(folder / name) for name in _CACHES} | {"PYTHONUNBUFFERED": "1"}
    python = shutil.which("python3", path=Path(sys.base_prefix, "bin")) or sys.executable  # and not this .venv's
    started, began_at, cpu_before, verdict_s = time.monotonic(), time.time(), _cpu_s(), None
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["make", "demo", f"PYTHON={python}"], cwd=clone, env=environment, **output) as make:
        for line in make.stdout:
            print(f"{time.monotonic() - started:6.1f}  {line.rstrip()[:150]}", file=sys.stderr)
            if verdict_s is None and _VERDICT.match(line):
                verdict_s = time.monotonic() - started
    ended_s = time.monotonic() - started
    if make.returncode or verdict_s is None:
        sys.exit("make demo did not pass the healthy agent and fail the faulty one.")
    marker = next(file for name in (".runnable", ".installed") if (file := clone / ".venv" / name).exists())
    kilobytes = int(subprocess.check_output(["du", "-sk", clone / ".venv"]).split()[0])
    return marker.stat().st_mtime - began_at, verdict_s, ended_s, _cpu_s() - cpu_before, kilobytes * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revisions", nargs="*", default=["HEAD"], help="commits to measure")
    parser.add_argument("--runs", type=int, default=1, help="the table has their medians")
    options, rows = parser.parse_args(), []
    for revision in options.revisions:
        commit = subprocess.check_output(["git", "rev-parse", "--short", revision], cwd=_ROOT, text=True).strip()
        runs = []
        for _ in range(options.runs):
            with TemporaryDirectory() as folder:
                runs.append(_measure(commit, Path(folder)))
        rows.append(f"| {commit} | {' | '.join(f'{median(each):.0f}' for each in zip(*runs, strict=True))} |")
    print(f"| Commit | {' | '.join(_COLUMNS)} |", "|---" * (len(_COLUMNS) + 1) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
