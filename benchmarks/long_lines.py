"""The peak memory of rendering one line that has no full stop, each in a fresh process with an empty cache."""

import argparse
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from simulator.spec.scenario.persona import JAPANESE_VOICE, Persona
from simulator.speech.lines import voiced_line

_RATE = 16_000
_KINDS = {
    "words": ("I would like to book a table for four people on Monday evening near the window and ", Persona()),
    "digits": ("4821", Persona()),
    "japanese": ("月曜日の夜に窓の近くの席を四人で予約したいのですが", Persona(voice=JAPANESE_VOICE)),
}


def _render(kind: str, characters: int) -> tuple[float, float]:
    """Seconds of audio, and megabytes."""
    text, persona = _KINDS[kind]
    with TemporaryDirectory() as os.environ["RINGTEST_CACHE"]:
        clip = voiced_line((text * characters)[:characters], persona, _RATE)
    unit = 1 if sys.platform == "darwin" else 1024
    return len(clip.signal) / _RATE, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=_KINDS, default=list(_KINDS))
    parser.add_argument("--characters", nargs="+", type=int, default=[100, 500, 2000, 4990])
    options = parser.parse_args()
    print("| Line | Characters | Audio, s | Peak RSS, MB |\n|---|---|---|---|")
    for kind in options.kinds:
        for characters in options.characters:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, megabytes = process.submit(_render, kind, characters).result()
            print(f"| {kind} | {characters:,} | {seconds:,.0f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
