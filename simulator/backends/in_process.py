"""Deliveries from a run's folder, which can wait only a few seconds for a backend that is down."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from simulator.backends.delivery import DELIVERIES_AT_ONCE, DeliveryProgress, RetryPolicy, schedule_next, send_or_poll
from simulator.backends.finished_call import FinishedCall
from simulator.runs.results.backend_scores import may_yet_get_a_score
from simulator.runs.results.result import CallResult, Delivery, RunResult
from simulator.spec.config.config import Config
from simulator.tape.tape import Ending

_RETRIES = RetryPolicy(back_off_s=(1, 3), longest_wait_s=30, most_tries=3)


class Deliveries:
    """Records each delivery, and any scores, on its call."""

    def __init__(self, config: Config, run: RunResult, folder: Path, stop: asyncio.Future[Ending]) -> None:
        self._config, self._run, self._folder, self._stop = config, run, folder, stop
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(DELIVERIES_AT_ONCE))

    async def send(
        self, call: CallResult, backends: Collection[str], wanted: Sequence[str] = (), timeout_s: float = 0
    ) -> None:
        """Sends the call, and waits up to `timeout_s` for the `wanted` scores."""
        for name in backends:
            call.note_delivery(name, call.deliveries.get(name, Delivery()).model_copy(update={"status": "pending"}))
        await asyncio.gather(*(self._deliver(call, name, wanted, timeout_s) for name in backends))

    async def look_for_scores(self, call: CallResult) -> None:
        awaited = [name for name, each in call.deliveries.items() if each.awaits_scores]
        await asyncio.gather(*(self._deliver(call, name, (), 0) for name in awaited))

    async def _deliver(self, call: CallResult, name: str, wanted: Sequence[str], timeout_s: float) -> None:
        clock, backend = asyncio.get_running_loop().time, self._config.backends.get(name)
        for tries in count(1):
            before = call.deliveries[name]
            async with self._slots[name]:
                outcome = await send_or_poll(name, backend, partial(self._finished, call), before)
            if tries == 1 or before.status != "delivered":
                since = clock()
            call.note_delivery(name, outcome.delivery)
            is_awaited = call.counted and may_yet_get_a_score(wanted, call.deliveries) and not self._stop.done()
            progress = DeliveryProgress(tries, clock() - since, since + timeout_s - clock() if is_awaited else 0)
            policy = _RETRIES._replace(most_tries=0) if self._stop.done() else _RETRIES
            delivery, wait_s = schedule_next(outcome, policy, progress)
            call.note_delivery(name, delivery)
            if wait_s is None:
                return
            await asyncio.wait([self._stop], timeout=wait_s)

    async def _finished(self, call: CallResult) -> FinishedCall:
        run, target = self._run, self._config.targets.get(self._run.target)
        read = partial(_read_up_to, self._folder / (call.recording or ""))
        return FinishedCall(run.id, run.target, call, read, None, run.labels, target.kind if target else "")


def _read_up_to(path: Path, limit: int) -> bytes | None:
    return path.read_bytes() if path.stat().st_size <= limit else None
