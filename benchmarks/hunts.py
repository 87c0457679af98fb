"""How often `hunt` finds a race that is planted at random in a reference agent, and a false one in a healthy agent."""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.random_agents import options_for, run_all, timings
from simulator.agent.settings import Race, RaceAnchor, RaceEffect, RaceTrigger
from simulator.experiments.records import RaceWindow
from simulator.runs.results.result import RunResult
from tests.support.experiments import Job
from tests.support.virtual import REPLIES

WIDTH_MS = 150

_LOOKUP_MS = 1200
_REPLIES = (
    "We have a quiet room on the second floor for that night.",
    "The front desk opens at seven and closes around midnight.",
    "I will need your name and the date on which you arrive.",
)


class Hunted(NamedTuple):
    settings: dict[str, Any]
    seed: int
    calls: int
    verdict: str | None
    windows: list[RaceWindow]
    loose_ends: list[str]
    could_miss_ms: tuple[float, float]  # for any kind of cue, and for one


def healthy(chance: random.Random, jitter_ms: float, voices: Sequence[str]) -> dict[str, Any]:
    """Some resume after a murmur, some fade out, and some look things up."""
    return timings(chance, jitter_ms, voices) | {
        "resumes_ms": chance.choice([0, chance.randrange(500, 2500)]),
        "replies": _REPLIES,
        "fade_ms": chance.choice([0, 0, 60]),
        "lookup_ms": chance.choice([0, 0, 0, _LOOKUP_MS]),
    }


def with_a_race(chance: random.Random, settings: dict[str, Any]) -> dict[str, Any]:
    """An agent that answers twice is left out, since only a transcript shows that."""
    anchor = chance.choice([RaceAnchor.LINE_END, *RaceAnchor])
    earliest, latest = {
        RaceAnchor.LINE_END: (200, settings["response_ms"] - 50),
        RaceAnchor.ONSET: (50, 1500),
        RaceAnchor.AGENT_PAUSE: (0, _LOOKUP_MS - 100),
        RaceAnchor.TURN_END: (-500, 800),
        RaceAnchor.GREETING: (0, 2000),
    }[anchor]
    effect = chance.choice([RaceEffect.MUTE, RaceEffect.MUTE, RaceEffect.DROPS_REPLY, RaceEffect.HANGS_UP])
    if anchor is RaceAnchor.ONSET and chance.random() < 0.3:
        effect, settings = RaceEffect.TALKS_OVER, settings | {"replies": REPLIES}  # long enough to talk on in
    trigger = chance.choice([RaceTrigger.ANYTHING, *RaceTrigger])
    start = chance.randrange(earliest, latest - WIDTH_MS)
    lookup_ms = _LOOKUP_MS if anchor is RaceAnchor.AGENT_PAUSE else settings["lookup_ms"]
    return settings | {"race": Race(anchor, start, start + WIDTH_MS, effect, trigger), "lookup_ms": lookup_ms}


def summarise(job: Job, result: RunResult) -> Hunted:
    (settings,) = job.agents
    assert isinstance(settings, dict)
    for_any = max((each.could_miss_for_any_cue_ms for each in result.sweeps), default=0)
    for_one = max((each.could_miss_ms for each in result.sweeps), default=0)
    loose = [f"{each.finding} {each.why}" for each in result.loose_ends]
    return Hunted(settings, job.seed, len(result.calls), result.verdict, result.windows, loose, (for_any, for_one))


def edge_error_ms(hunted: Hunted) -> float | None:
    """The larger of the two, for the nearest window at the race's own moment."""
    race = hunted.settings["race"]
    own = (each for each in hunted.windows if each.anchor == race.anchor)
    return min((max(abs(each.low_ms - race.from_ms), abs(each.high_ms - race.to_ms)) for each in own), default=None)


def show(all_hunted: Sequence[Hunted]) -> None:
    calls, verdicts = [each.calls for each in all_hunted], Counter(each.verdict for each in all_hunted)
    print(f"{len(calls)} agents, in {median(calls):g} calls (median), and at most {max(calls)}: {dict(verdicts)}")
    if "race" in all_hunted[0].settings:
        errors = [error for each in all_hunted if (error := edge_error_ms(each)) is not None]
        several = sum(len(each.windows) > 1 for each in all_hunted)
        print(f"Edges within 50 ms: {sum(each <= 50 for each in errors)}. Median error: {median(errors or [0]):g} ms.")
        print(f"More than one window: {several}")
        odd = [each for each in all_hunted if len(each.windows) != 1 or (e := edge_error_ms(each)) is None or e > 50]
    else:
        for_any, for_one = (median(each.could_miss_ms[place] for each in all_hunted) for place in (0, 1))
        print(f"Could have missed (median): {for_any:g} ms, or {for_one:g} ms for one kind of cue")
        odd = [each for each in all_hunted if each.verdict != "pass" or each.loose_ends]
    for each in odd:
        windows = [(one.anchor, one.low_ms, one.high_ms, one.stimulus, one.symptom) for one in each.windows]
        race = [str(part) for part in vars(each.settings["race"]).values()] if "race" in each.settings else ""
        print(f"  seed {each.seed} {race}: {each.calls} calls, {windows} {each.loose_ends[:3]}", flush=True)


def agent_for(seed: int, jitter_ms: float, voices: Sequence[str], *, is_faulty: bool) -> dict[str, Any]:
    chance = random.Random(f"{seed} {is_faulty}")
    settings = healthy(chance, jitter_ms, voices)
    return with_a_race(chance, settings) if is_faulty else settings


def main() -> None:
    parser = options_for(__doc__)
    parser.add_argument("--kinds", nargs="+", choices=["faulty", "healthy"], default=["faulty", "healthy"])
    options = parser.parse_args()
    for kind in options.kinds:
        for jitter_ms in options.jitter:
            seeds = range(first := options.seed + 1000 * jitter_ms, first + options.agents)
            agents = {seed: agent_for(seed, jitter_ms, options.voices, is_faulty=kind == "faulty") for seed in seeds}
            with tempfile.TemporaryDirectory() as folder:
                jobs = [Job(Path(folder), "hunt", [each], seed=seed) for seed, each in agents.items()]
                print(f"\n{kind.capitalize()}, with {jitter_ms} ms of jitter")
                show(run_all(jobs, summarise, options.processes))


if __name__ == "__main__":
    main()
