"""100 kills at seeded moments: of `ringtest run`, the service, a worker and each kind of child."""

import sys
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import kills, servers

_AT_ONCE = 3
_DATABASES = ("SQLite", "PostgreSQL")
_ROUND = [
    *[("run", "run")] * 4,
    *((database, victim) for database in _DATABASES for victim in ("service", "worker") * 3),
    *((where, child) for where in ("run", *_DATABASES) for child in kills.CHILDREN),
]


def _trial(where: str, victim: str, seed: int, postgres: object) -> kills.Outcome:
    with TemporaryDirectory() as folder:
        try:
            if where == "run":
                outcome = kills.kill_in_a_run(Path(folder), victim, seed)
            else:
                outcome = kills.kill_in_a_service(
                    Path(folder), victim, seed, postgres if where == "PostgreSQL" else None
                )
        except Exception:
            outcome = kills.Outcome(problems=[traceback.format_exc()])
        print(seed, where, victim, outcome, file=sys.stderr, flush=True)
        for log in Path(folder).glob("*.log") if outcome.problems else ():
            print(f"--- {log.name}\n{log.read_text()[-4000:]}", file=sys.stderr)
    return outcome


def main() -> None:
    """The arguments are the seeds of the trials to make, if not all."""
    servers.put_postgres_on_the_path()
    trials = dict(enumerate(islice(cycle(_ROUND), 100)))
    seeds, found = list(map(int, sys.argv[1:])) or list(trials), defaultdict(list)
    with servers.postgres() as postgres, ThreadPoolExecutor(_AT_ONCE) as threads:
        for seed, outcome in zip(
            seeds, threads.map(lambda seed: _trial(*trials[seed], seed, postgres), seeds), strict=True
        ):
            where, victim = trials[seed]
            found[where, "a child" if victim in kills.CHILDREN else victim].append(outcome)
    print(
        "| In | Killed | Kills | Dials | Finished before the kill | Cut by it | Kills with a problem |\n"
        + "|---" * 7
        + "|"
    )
    for (where, victim), outcomes in found.items():
        sums = [sum(getattr(each, name) for each in outcomes) for name in ("dials", "finished", "cut")]
        cells = [where, victim, len(outcomes), *sums, sum(bool(each.problems) for each in outcomes)]
        print("| " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main()
