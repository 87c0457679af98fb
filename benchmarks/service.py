"""The service: from a POST or a tick to its INVITE, and memory and open files over 5,000 calls.

The arguments name the parts and the databases to measure, if not all: post, tick, soak, SQLite, PostgreSQL.
A number sets the soak's calls.
"""

import random
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from tests.support import live, servers
from tests.support.cluster import Cluster

_TRIES = 20
_TICKS, _TICK_S = 10, 10
_CALLS, _BATCH, _SHOWN_EVERY = 5000, 200, 1000


@contextmanager
def _cluster(database: str) -> Iterator[Cluster]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(servers.postgres()) if database == "PostgreSQL" else None
        yield stack.enter_context(Cluster(folder, postgres))


def _start(cluster: Cluster, database: str) -> list[live.Service]:
    """SQLite as one process with its defaults, and PostgreSQL as an API and a worker."""
    if database == "SQLite":
        return [cluster.start("one")]
    return [cluster.start("api", "api"), cluster.start("worker", "worker")]


def _configure(cluster: Cluster, database: str, target: str, backend_url: str | None = None) -> None:
    cluster.configure(
        {"it": target}, backend_url, service={"database": None, "storage": None} if database == "SQLite" else {}
    )


def _seconds_to_dial(database: str) -> list[float]:
    found = []
    with _cluster(database) as cluster, socket.socket(type=socket.SOCK_DGRAM) as agent:
        agent.bind(("127.0.0.1", 0))
        agent.settimeout(300)
        _configure(cluster, database, f"sip:a@127.0.0.1:{agent.getsockname()[1]}")
        api = _start(cluster, database)[0]
        for number in range(1 + _TRIES):
            time.sleep(1 + number * 0.013)  # to meet the polls at every phase
            posted = time.monotonic()
            run_id = api.start_run(target="it", scenarios=["smoke"], transcribe=True)
            while not ((message := agent.recv(4000)).startswith(b"INVITE") and run_id.encode() in message):
                pass
            found.append(time.monotonic() - posted)
            api.request(f"/v1/runs/{run_id}/cancel", method="POST")
            api.get(f"/v1/runs/{run_id}?wait=60")
    return found


def _seconds_from_a_tick(database: str) -> tuple[list[float], int]:
    """Beside a matrix that is being rendered and dialled to the same target. Also returns its calls so far."""
    words = {name: [str(number) for number in random.sample(range(10**6), 10)] for name in "abc"}
    line = "I am calling about three of my orders, which are {{a}}, {{b}} and {{c}}."
    matrix = {"matrix": words, "greeting": "none", "steps": [{"say": line, "reply": False}, "hangup"]}
    with _cluster(database) as cluster, live.agent(cluster.folder, *live.SHORT_AGENT) as agent:
        _configure(cluster, database, agent.sip)
        api = _start(cluster, database)[0]
        monitor = {"target": "it", "scenarios": [live.ONE_LINE], "transcribe": False}
        api.finished_run(api.start_run(**monitor))  # as a monitor's earlier ticks would have filled the cache
        large = api.start_run(target="it", scenarios=[matrix], concurrency=50)
        api.request("/v1/schedules", monitor | {"name": "monitor", "cron": f"*/{_TICK_S} * * * * *"})
        time.sleep((_TICKS + 1) * _TICK_S)
        runs, found = api.get("/v1/runs?schedule=monitor")["runs"][-_TICKS:], []
        for run in runs:
            live.wait_for(lambda run=run: run["id"] in agent.log.read_text())
            invite = next(each for each in agent.log.read_text().splitlines() if run["id"] in each)
            arrived = datetime.fromisoformat(invite.partition("timestamp=")[2].split()[0])
            found.append((arrived - datetime.fromisoformat(run["labels"]["ringtest.tick"])).total_seconds())
        print(f"skipped ticks: {api.get('/v1/schedules/monitor')['state']['skipped_ticks']}", file=sys.stderr)
        return found, agent.count(f"ringtest_call={large}")


def _footprint(services: list[live.Service]) -> str:
    roots = [psutil.Process(each.process.pid) for each in services]
    tree = [process for root in roots for process in (root, *root.children(recursive=True))]
    # Less mapped files, which the system takes back when it likes. That would hide a rise.
    sizes = ([each.memory_info() for each in group] for group in (roots, tree))
    megabytes = (sum(size.rss - size.shared for size in group) / 1e6 for group in sizes)
    return " | ".join([*(f"{each:.0f}" for each in megabytes), str(sum(each.num_fds() for each in tree))])


def _soak(database: str, calls: int) -> None:
    with (
        _cluster(database) as cluster,
        live.agent(cluster.folder, *live.SHORT_AGENT) as agent,
        live.backend() as backend,
    ):
        _configure(cluster, database, agent.sip, backend.url)
        services, passed, delivered = _start(cluster, database), 0, 0
        for placed in range(_BATCH, calls + 1, _BATCH):
            ids = [
                services[0].start_run(target="it", scenarios=[live.ONE_LINE], repeat=20, concurrency=4)
                for _ in range(_BATCH // 20)
            ]
            for call in (call for each in ids for call in services[0].finished_run(each)["calls"]):
                passed += call["verdict"] == "pass"
                if call["verdict"] != "pass":
                    print(call["verdict"], *(each["message"] for each in call["findings"]), file=sys.stderr)
            delivered += len(backend.received)
            backend.received.clear()
            if placed % _SHOWN_EVERY == 0:
                time.sleep(2)
                print(f"| {database} | {placed} | {passed} | {delivered} | {_footprint(services)} |", flush=True)


def main() -> None:
    servers.put_postgres_on_the_path()
    databases, parts = (
        [each for each in choices if each in sys.argv] or choices
        for choices in (["SQLite", "PostgreSQL"], ["post", "tick", "soak"])
    )
    if "post" in parts:
        print("| Database | POST to INVITE: median, s | Slowest | First after a start |\n|---|---|---|---|")
        for database in databases:
            first, *warm = _seconds_to_dial(database)
            print(f"| {database} | {median(warm):.2f} | {max(warm):.2f} | {first:.2f} |", flush=True)
    if "tick" in parts:
        print(
            "\n| Database | Ticks | Tick to INVITE: median, s | Slowest | Calls of the matrix so far |\n"
            + "|---" * 5
            + "|"
        )
        for database in databases:
            seconds, calls = _seconds_from_a_tick(database)
            print(f"| {database} | {len(seconds)} | {median(seconds):.2f} | {max(seconds):.2f} | {calls} |", flush=True)
    if "soak" in parts:
        print(
            "\n| Database | Calls | Passed | Delivered | Memory, MB | With children | Open files |\n" + "|---" * 7 + "|"
        )
        for database in databases:
            _soak(database, next(map(int, filter(str.isdigit, sys.argv)), _CALLS))


if __name__ == "__main__":
    main()
