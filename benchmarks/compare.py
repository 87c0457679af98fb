"""How often `compare` finds a difference of 150 ms, and how often it claims one between equal agents.

Whole comparisons run in virtual time, on reference agents whose timing is drawn at random. Exits 1 if the difference
is found within 20 pairs in under 95% of runs, or if over 5% of the runs between equal agents claim any difference.
"""

import argparse
import random
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from simulator.runs.results.result import RunResult
from tests.support.experiments import Job, run_experiments
from tests.support.virtual import scenario_of

_DIFFERENCE_MS = 150
_PAIRS_TO_FIND_IT = 20
_METRIC = "response_latency_ms"
# One reply to time in each call, which is the hardest case, and an interruption for other metrics to be wrong about.
_STEPS = [{"say": "I would like a room."}, {"interrupt": "No, I meant Monday.", "after": "800ms"}]
_AGENT = {
    "greeting": "Hello.",
    "replies": ("We have a quiet room on the second floor, with a view of the garden.",),
    "after_a_cut": "Monday it is.",
}


class Outcome(NamedTuple):
    is_found: bool
    claims_any: bool
    holds_the_truth: bool
    pairs: int


def _job(folder: Path, seed: int, jitter_ms: int, difference_ms: int) -> Job:
    chance = random.Random(f"{seed} {jitter_ms} {difference_ms}")
    agent = _AGENT | {"response_ms": chance.uniform(600, 1500), "stop_ms": chance.uniform(400, 900)}
    agents = [agent | {"jitter_ms": jitter_ms, "seed": side} for side in (0, 1)]
    chance.choice(agents)["response_ms"] += difference_ms
    budget = 2 * _PAIRS_TO_FIND_IT if difference_ms else None
    return Job(folder, "compare", agents, scenarios=[scenario_of(_STEPS)], seed=seed, budget=budget)


def _outcome(job: Job, result: RunResult) -> Outcome:
    a, b = (agent["response_ms"] for agent in job.agents if isinstance(agent, dict))
    found = next((each for each in result.comparison if each.metric == _METRIC), None)
    return Outcome(
        is_found=bool(found and found.outcome == ("a_better" if a < b else "b_better")),
        claims_any=any(each.outcome in ("a_better", "b_better") for each in result.comparison),
        holds_the_truth=bool(found and found.interval and found.interval[0] <= b - a <= found.interval[1]),
        pairs=len(result.calls) // 2,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each row")
    parser.add_argument("--seed", type=int, default=1, help="of the first run")
    options, is_met = parser.parse_args(), True
    print("| Agents | Jitter | Runs that claim it | Intervals that hold the truth | Pairs: median, most |")
    print("|---|---|---|---|---|")
    for difference_ms in (_DIFFERENCE_MS, 0):
        for jitter_ms in (0, 50):
            with TemporaryDirectory() as folder:
                seeds = range(options.seed, options.seed + options.runs)
                jobs = [_job(Path(folder), seed, jitter_ms, difference_ms) for seed in seeds]
                outcomes: list[Outcome] = run_experiments(jobs, summarise=_outcome)
            claims = sum(each.is_found if difference_ms else each.claims_any for each in outcomes)
            is_met &= claims >= 0.95 * options.runs if difference_ms else claims <= 0.05 * options.runs
            held, pairs = sum(each.holds_the_truth for each in outcomes), [each.pairs for each in outcomes]
            agents = f"{difference_ms} ms apart" if difference_ms else "Equal"
            row = f"{claims} of {options.runs} | {held} | {median(pairs):g}, {max(pairs)}"
            print(f"| {agents} | {jitter_ms} ms | {row} |", flush=True)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
