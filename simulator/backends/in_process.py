"""Deliveries from a run's folder, which can wait only a few seconds for a backend that is down."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from simulator.backends import courier
from simulator.backends.finished_call import FinishedCall
from simulator.caller.tape import Ending
from simulator.runs.backend_scores import may_yet_get_a_score
from simulator.runs.result import CallResult, Delivery, RunResult
from simulator.spec.config import Config

_BACK_OFF_S = (1, 3)
_LONGEST_WAIT_S = 30
_LOOKS_AT_LEAST_EVERY_S = 10


class Deliveries:
    """Records each delivery, and any scores, on its call."""

    def __init__(self, config: Config, run: RunResult, folder: Path, stop: asyncio.Future[Ending]) -> None:
        self._config, self._run, self._folder, self._stop = config, run, folder, stop
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(courier.DELIVERIES_AT_ONCE))

    async def send(self, call: CallResult, backends: Collection[str]) -> None:
        await asyncio.gather(*(self._send(call, name) for name in backends))

    async def await_scores(self, call: CallResult, wanted: Sequence[str], timeout_s: float) -> None:
        loop = asyncio.get_running_loop()
        began, least_s = loop.time(), 0.0
        while (
            call.counted
            and may_yet_get_a_score(wanted, call.deliveries)
            and self._awaited(call)
            and not self._stop.done()
        ):
            if (left_s := began + timeout_s - loop.time()) <= least_s:
                return
            wait_s = max(least_s, min(courier.next_look_in_s(loop.time() - began), _LOOKS_AT_LEAST_EVERY_S))
            await asyncio.wait([self._stop], timeout=min(wait_s, left_s))
            least_s = await self.look_for_scores(call)

    async def look_for_scores(self, call: CallResult) -> float:
        """Returns the least wait before another look."""
        waits_s = [0.0]
        for name in self._awaited(call):
            async with self._slots[name]:
                outcome = await courier.look_for_scores(self._config.backends[name], call.deliveries[name])
            call.note_delivery(name, outcome.delivery)
            waits_s.append(outcome.retry_after_s)
        return max(waits_s)

    def _awaited(self, call: CallResult) -> list[str]:
        return [name for name, each in call.deliveries.items() if each.awaits_scores and name in self._config.backends]

    async def _send(self, call: CallResult, name: str) -> None:
        run, target = self._run, self._config.targets.get(self._run.target)
        read = partial(_read_up_to, self._folder / (call.recording or ""))
        finished = FinishedCall(run.id, run.target, call, read, None, run.labels, target.kind if target else "")
        delivery = call.deliveries.get(name, Delivery())
        for back_off_s in (*_BACK_OFF_S, None):
            async with self._slots[name]:
                delivery, retry_after_s = await courier.deliver(name, self._config.backends[name], finished, delivery)
            is_last = back_off_s is None or self._stop.done() or retry_after_s > _LONGEST_WAIT_S
            if delivery.status != "retrying" or is_last:
                break
            await asyncio.wait([self._stop], timeout=max(back_off_s or 0, retry_after_s))
        if delivery.status == "retrying":
            delivery.status = "failed"
        call.note_delivery(name, delivery)


def _read_up_to(path: Path, limit: int) -> bytes | None:
    return path.read_bytes() if path.stat().st_size <= limit else None
