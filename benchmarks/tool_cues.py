"""How late a cue that counts from a stand-in tool reaches the agent, on real calls.

A WebSocket agent calls a stand-in. On one monotonic clock, it notes when it sent the request, and when the first
sample of the cue was due to play. The cue is a tone, so that sample is exact. Exits 1 if a cue is off by over 40 ms.
"""

import argparse
import asyncio
import random
import sys
import time
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from aiohttp import WSMsgType

from tests.support import live
from tests.support.cluster import Cluster
from tests.support.reporting_agent import AgentCall, export, new_trace, reporting_agent, root_span

_RATE = 16_000
_LIMIT_MS = 40
_LOUD = 200  # the line is digital silence until the cue
_WAYS = ("run", "service", "api+workers")

Place = Callable[[dict[str, Any], int, int], object]


class Agent:
    def __init__(self, collector_url: str) -> None:
        self.delays_ms: list[float] = []  # from a request to its cue
        self._url, self._chance = collector_url, random.Random(1)

    async def behave(self, call: AgentCall) -> None:
        named, hearing = {"X-Ringtest-Call": call.id}, asyncio.create_task(_first_sound_ns(call))
        await asyncio.sleep(self._chance.uniform(0.5, 1.0))  # to meet the tick at every phase
        sent_ns = time.monotonic_ns()
        await call.post(f"{self._url}/tools/book", {}, named)
        if heard_ns := await hearing:
            self.delays_ms.append((heard_ns - sent_ns) / 1e6)
        await call.line.close()
        await call.post(f"{self._url}/v1/traces", export(root_span(new_trace())), named)


async def _first_sound_ns(call: AgentCall) -> int | None:
    """A frame is taken to start playing as it arrives."""
    async for message in call.line:
        arrived_ns = time.monotonic_ns()
        if message.type is WSMsgType.BINARY:
            loud = np.flatnonzero(np.abs(np.frombuffer(message.data, "<i2")) > _LOUD)
            if len(loud):
                return arrived_ns + int(loud[0]) * 1_000_000_000 // _RATE
    return None


def _write_tone(file: Path) -> None:
    file.parent.mkdir()
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, _RATE, 0, "NONE", ""))
        out.writeframes((8000 * np.cos(np.arange(_RATE // 2) * 2 * np.pi * 440 / _RATE)).astype("<i2").tobytes())


def _scenario(after_ms: int) -> dict[str, Any]:
    cue = {"interrupt": "Wait.", "audio": "tone.wav", "from": {"tool": "book"}, "after": f"{after_ms}ms"}
    return {"greeting": "none", "retries": 0, "tools": {"book": {"delay": "700ms"}}, "steps": [cue]}


@contextmanager
def _placing(way: str, folder: Path, target: dict[str, str], port: int) -> Iterator[Place]:
    def run(scenario: dict[str, Any], calls: int, at_once: int) -> object:
        live.write_scenario(folder / "scenarios", scenario)
        options = ["--target", "bot", "--no-transcribe", "--repeat", calls, "--concurrency", at_once]
        done = live.ringtest("run", "call", *options, cwd=folder)
        return sys.exit(done.stderr) if done.returncode == 2 else None

    def ask_the_service(scenario: dict[str, Any], calls: int, at_once: int) -> object:
        live.write_scenario(folder / "scenarios", scenario)
        return api.finished_run(api.start_run(target="bot", scenarios=["call"], repeat=calls, concurrency=at_once))

    with Cluster(folder) as cluster:
        alone = {"database": None, "storage": None}
        cluster.configure({"bot": target}, service={"calls_per_worker": 5} if way == "api+workers" else alone)
        if way != "run":
            api = cluster.start("api", "all" if way == "service" else "api", port=port)
        for name in ("one", "two") if way == "api+workers" else ():
            cluster.start(name, "worker")
        yield run if way == "run" else ask_the_service


def measure(way: str, calls: int) -> bool:
    port, are_in_time = live.free_port(live.TCP), []
    agent = Agent(f"http://127.0.0.1:{port}")
    with TemporaryDirectory() as name, reporting_agent(agent.behave) as url:
        _write_tone((folder := Path(name)) / "scenarios" / "tone.wav")
        with _placing(way, folder, {"url": url, "collector": f"127.0.0.1:{port}"}, port) as place:
            for after_ms, at_once in ((0, 1), (0, 10), (500, 1), (500, 10)):
                agent.delays_ms.clear()
                place(_scenario(after_ms), calls, at_once)
                late = sorted(delay - after_ms for delay in agent.delays_ms) or [float("nan")]
                in_time = sum(abs(each) <= _LIMIT_MS for each in late)
                figures = " | ".join(f"{each:.1f}" for each in (late[0], median(late), late[-1]))
                print(f"| {way} | {after_ms} ms | {at_once} | {figures} | {in_time} of {calls} |", flush=True)
                are_in_time.append(in_time == calls)
    return all(are_in_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=30, help="for each row")
    parser.add_argument("--through", nargs="+", choices=_WAYS, default=_WAYS)
    options = parser.parse_args()
    print(f"| Through | `after` | Calls at once | Least late, ms | Median | Most | Within {_LIMIT_MS} ms |")
    print("|---|---|---|---|---|---|---|")
    are_in_time = [measure(way, options.calls) for way in options.through]
    sys.exit(0 if all(are_in_time) else 1)


if __name__ == "__main__":
    main()
