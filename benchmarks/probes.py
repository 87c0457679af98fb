"""How close `probe` comes to the true settings of reference agents that are drawn at random, in virtual time."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.random_agents import options_for, run_all, timings
from simulator.agent.settings import Deafness
from simulator.experiments.probes.names import PROBES
from simulator.experiments.records import ProbeResult
from simulator.runs.results.result import RunResult
from tests.support.experiments import Job

_TAKES_FOR_ONGOING_MS = 100  # it stops for speech that ended this long before it decides


class Datasheet(NamedTuple):
    settings: dict[str, Any]
    seed: int
    calls: int
    probes: dict[str, ProbeResult]


def draw(chance: random.Random, jitter_ms: float, voices: Sequence[str]) -> dict[str, Any]:
    """One in five has no deaf period, one in five does not resume, and one in ten has no idle prompt."""
    return timings(chance, jitter_ms, voices) | {
        "min_level_db": round(chance.uniform(-50, -28), 1),
        "min_snr_db": round(chance.uniform(14, 28), 1),
        "deaf_ms": chance.randrange(400, 2000) * (chance.random() > 0.2),
        "deafness": chance.choice(list(Deafness)),
        "resumes_ms": chance.randrange(500, 3000) * (chance.random() > 0.2),
        "patience_ms": chance.randrange(5000, 15_000) * (chance.random() > 0.1),
    }


def truth_of(settings: dict[str, Any]) -> dict[str, float | None]:
    return {
        "endpointing_ms": settings["response_ms"],
        "barge_in_min_speech_ms": settings["stop_ms"] - _TAKES_FOR_ONGOING_MS,
        "barge_in_min_level_db": settings["min_level_db"],
        "deaf_period_ms": settings["deaf_ms"] or None,
        "false_stop_resume_ms": settings["resumes_ms"] or None,
        "idle_prompt_ms": settings["patience_ms"] or None,
        "min_snr_db": settings["min_snr_db"],
    }


def is_close(probe: ProbeResult, truth: float | None) -> bool:
    if truth is None or probe.value is None:
        return truth is None and probe.outcome == "not_found"
    return abs(probe.value - truth) <= (50 if probe.unit == "ms" else 2)


def is_held(probe: ProbeResult, truth: float | None) -> bool:
    if truth is None:
        return probe.outcome == "not_found"
    return probe.low is not None and probe.high is not None and probe.low <= truth <= probe.high


def summarise(job: Job, result: RunResult) -> Datasheet:
    probes = {name: each.model_copy(update={"points": [], "curve": []}) for name, each in result.probes.items()}
    (settings,) = job.agents
    assert isinstance(settings, dict)
    return Datasheet(settings, job.seed, len(result.calls), probes)


def show(sheets: Sequence[Datasheet]) -> None:
    calls = [each.calls for each in sheets]
    print(f"{len(sheets)} agents, in {median(calls):g} calls (median), and at most {max(calls)}")
    print("| Probe | Close | Interval holds it | Median error | Largest error | Median interval |")
    misses = []
    for name in (name for name in PROBES if name in sheets[0].probes):
        pairs = [(each.probes[name], truth_of(each.settings)[name]) for each in sheets]
        errors = [abs(probe.value - truth) for probe, truth in pairs if probe.value is not None and truth] or [0]
        widths = [probe.high - probe.low for probe, _ in pairs if probe.high is not None and probe.low is not None]
        close, held = (sum(check(*pair) for pair in pairs) for check in (is_close, is_held))
        print(f"| {name} | {close} | {held} | {median(errors):.3g} | {max(errors):.3g} | {median(widths or [0]):.3g} |")
        for sheet, (probe, truth) in zip(sheets, pairs, strict=True):
            if not (is_close(probe, truth) and is_held(probe, truth)):
                found = f"{probe.value} ({probe.low} to {probe.high}) in {probe.tries} tries. {probe.note}"
                misses.append(f"  seed {sheet.seed}, {name}: {truth} was {found}")
    print(*misses, sep="\n", flush=True)


def main() -> None:
    parser = options_for(__doc__)
    parser.add_argument("--only", nargs="+", default=[])
    options = parser.parse_args()
    for jitter_ms in options.jitter:
        seeds = range(first := options.seed + 1000 * jitter_ms, first + options.agents)
        with tempfile.TemporaryDirectory() as folder:
            agents = {seed: draw(random.Random(seed), jitter_ms, options.voices) for seed in seeds}
            jobs = [Job(Path(folder), "probe", [each], seed=seed, only=options.only) for seed, each in agents.items()]
            print(f"\nWith {jitter_ms} ms of jitter")
            show(run_all(jobs, summarise, options.processes))


if __name__ == "__main__":
    main()
