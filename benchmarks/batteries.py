"""Every built-in battery in full against healthy reference agents, and each fault against its own scenario."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.logs import keep_logs_quiet
from simulator.spec.loading.library import BUILT_IN, Library
from tests.support.batteries import CASES, Case, findings_of, run_virtually

_HEALTHY = {
    "default, G.711": {},
    "another voice, 16 kHz, prompts after 6 s": {"voice": "en_US-john-medium", "rate": 16_000, "patience_ms": 6000},
}


def _healthy(agent: str, file: Path, seed: int) -> tuple[str, str, int, str]:
    with TemporaryDirectory() as folder:
        result = run_virtually(Path(folder), str(file), seed=seed, **_HEALTHY[agent])
    note = "" if result.verdict == "pass" else f"{agent}, {file.stem}: {result.verdict}. {findings_of(result)[:600]}"
    return agent, str(result.verdict), len(result.calls), note


def _faulty(case: Case, seed: int) -> tuple[str, str, int, str]:
    with TemporaryDirectory() as folder:
        name = f"batteries/{case.scenario}"
        result = run_virtually(Path(folder), name, case.variables, seed=seed, faults=[case.fault], **case.agent)
    is_named = result.verdict == "fail" and case.finding in findings_of(result)
    note = "" if is_named else f"{case.name}: {result.verdict}. {findings_of(result)[:600]}"
    return "each fault, on its own scenario", str(result.verdict), len(result.calls), note


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    seed = parser.parse_args().seed
    files = [*Library(BUILT_IN).files(BUILT_IN / "scenarios" / "batteries"), BUILT_IN / "scenarios" / "smoke.yaml"]
    with ProcessPoolExecutor(initializer=keep_logs_quiet) as pool:
        jobs = [pool.submit(_healthy, agent, file, seed) for agent in _HEALTHY for file in files]
        jobs += [pool.submit(_faulty, case, seed) for case in CASES]
        rows = []
        for job in jobs:
            rows.append(job.result())
            print(rows[-1][3] or ".", end="\n" if rows[-1][3] else "", file=sys.stderr, flush=True)
    print("\n| The agent | Calls | Scenarios that pass | fail | inconclusive |\n|---|---|---|---|---|")
    for agent in dict.fromkeys(row[0] for row in rows):
        own = [row for row in rows if row[0] == agent]
        counts = Counter(row[1] for row in own)
        verdicts = " | ".join(str(counts[verdict]) for verdict in ("pass", "fail", "inconclusive"))
        print(f"| {agent} | {sum(row[2] for row in own)} | {verdicts} |")


if __name__ == "__main__":
    main()
