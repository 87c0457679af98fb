"""How right ringtest is: verdicts and errors against known truth, in virtual time, and then on real recordings.

Exits 1 on a wrong verdict, a drift or a wrong label. An error beyond its target, or a labelled outcome that it
could not measure, is marked MISSED.
"""

import argparse
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.runs.execute.calibration import summarise_errors
from tests.support.conditions import CONDITIONS, TARGETS_MS, drift_ms, try_condition
from tests.support.real_calls import REAL_CHECKS


def one_call(index: int, seed: int) -> tuple[str, bool, list[bool], dict[str, list[float]]]:
    with TemporaryDirectory() as folder:
        trial = try_condition(CONDITIONS[index], seed, Path(folder))
        return trial.call.score.verdict, trial.is_wrong, trial.cue_tries, trial.errors_ms


def simulated_calls(seeds: range, only: str) -> bool:
    rows = {index: condition for index, condition in enumerate(CONDITIONS) if only in condition.name}
    jobs = [(index, seed) for index in rows for seed in seeds]
    verdicts: dict[int, Counter[str]] = defaultdict(Counter)
    tries: dict[int, list[bool]] = defaultdict(list)
    errors: dict[tuple[str, str], list[float]] = defaultdict(list)
    wrong = []
    with ProcessPoolExecutor() as pool:
        results = pool.map(one_call, *zip(*jobs, strict=True))
        for (index, seed), (verdict, is_wrong, measured, found) in zip(jobs, results, strict=True):
            verdicts[index][verdict] += 1
            tries[index] += measured
            wrong += [f"{CONDITIONS[index].name}, seed {seed}: {verdict}"] if is_wrong else []
            for edge, values in found.items() if CONDITIONS[index].line else ():
                errors[CONDITIONS[index].line, edge] += values
    print("| The agent or the line | Should | pass | fail | inconclusive | Cues measured |\n|---|---|---|---|---|---|")
    for index, condition in rows.items():
        counts = " | ".join(str(verdicts[index][verdict]) for verdict in ("pass", "fail", "inconclusive"))
        measured = f"{sum(tries[index])} of {len(tries[index])}" if tries[index] else ""
        print(f"| {condition.name} | {condition.verdict} | {counts} | {measured} |")
    print(f"\n{len(wrong)} wrong verdicts in {len(jobs)} calls.", *wrong, sep="\n")
    show_errors(errors)
    return not wrong


def virtual_hour() -> bool:
    with TemporaryDirectory() as folder:
        drifted_ms = drift_ms(Path(folder), minutes=60)
    print(f"\nAfter a virtual hour, the channels have drifted by {drifted_ms:.2f} ms.")
    return abs(drifted_ms) < 0.5


def real_recordings(folder: Path) -> bool:
    print("\n| Recording | Label | Found | Right |\n|---|---|---|---|")
    rows = [row for check in REAL_CHECKS for row in check(folder)]
    for row in rows:
        mark = "yes" if row.is_right else "MISSED" if row.is_unmeasured else "NO"
        print(f"| {row.name} | {row.label} | {row.found} | {mark} |")
    return all(row.is_right or row.is_unmeasured for row in rows)


def show_errors(errors: dict[tuple[str, str], list[float]]) -> None:
    print("\n| Line | Edge | n | Median error, ms | p95 | Max | Target |\n|---|---|---|---|---|---|---|")
    for (line, edge), values in ((key, values) for key, values in errors.items() if values):
        found, targets = summarise_errors(values), TARGETS_MS.get((line, edge), {})
        is_met = all(getattr(found, statistic) <= limit for statistic, limit in targets.items())
        target = ", ".join(f"{statistic} {limit}" for statistic, limit in targets.items())
        figures = " | ".join(f"{ms:.1f}" for ms in (found.median, found.p95, found.max))
        print(f"| {line} | {edge} | {found.count} | {figures} | {target}{'' if is_met else ', MISSED'} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="calls for each condition")
    parser.add_argument("--first-seed", type=int, default=5000, help="the lower ones were used in tuning")
    parser.add_argument("--only", default="", help="the conditions with this in their name, and nothing else")
    options = parser.parse_args()
    is_right = simulated_calls(range(options.first_seed, options.first_seed + options.seeds), options.only)
    if options.only:
        sys.exit(0 if is_right else 1)
    is_right &= virtual_hour()
    if folder := os.environ.get("RINGTEST_RECORDINGS"):
        is_right &= real_recordings(Path(folder))
    else:
        print("\nRINGTEST_RECORDINGS names no folder of real calls, so those are skipped.")
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
