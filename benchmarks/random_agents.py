"""Reference agents whose settings are drawn at random, and a way to run many experiments on them."""

import argparse
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar

from simulator.processes import usable_cores
from simulator.runs.results.result import RunResult
from tests.support.experiments import Job, run_experiments

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_US-kristin-medium", "en_GB-cori-high")

Outcome = TypeVar("Outcome")


def options_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--agents", type=int, default=100, help="for each amount of jitter")
    parser.add_argument("--jitter", type=int, nargs="+", default=[0, 50], help="in ms, either way")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--voices", nargs="+", default=VOICES)
    parser.add_argument("--processes", type=int, default=usable_cores())
    return parser


def timings(chance: random.Random, jitter_ms: float, voices: Sequence[str]) -> dict[str, Any]:
    return {
        "voice": chance.choice(voices),
        "jitter_ms": jitter_ms,
        "response_ms": chance.randrange(600, 1800),
        "stop_ms": chance.randrange(300, 800),
        "greeting_delay_ms": chance.randrange(300, 1200),
    }


def run_all(jobs: Sequence[Job], summarise: Callable[[Job, RunResult], Outcome], processes: int) -> list[Outcome]:
    """In no particular order."""
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        shares = [jobs[place::processes] for place in range(processes)]
        return [each for share in pool.map(partial(run_experiments, summarise=summarise), shares) for each in share]
