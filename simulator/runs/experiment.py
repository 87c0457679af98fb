"""What the calls of one scenario have shown of the agent so far, and whose turn it is to find out more."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from simulator.runs.result import CallResult
from simulator.scoring.cues.record import MOST_POOLED, CueRecord
from simulator.spec.scenario import RETRIES_FOR_A_CUE


class Experiment:
    def __init__(self, planned_calls: int) -> None:
        self._unscored = planned_calls
        self._records: dict[str, CueRecord] = {}
        self._batch: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._one_at_a_time = asyncio.Lock()
        self._redials = 0
        self.usual_stops_ms: dict[int, float] = {}  # by step

    def pool(self, but: str = "") -> list[CueRecord]:
        return [record for call_id, record in self._records.items() if call_id != but]

    def add(self, result: CallResult) -> None:
        for cue in result.events if result.counted else ():
            if cue.outcome == "yielded" and cue.agent_stop_ms and cue.start_ms:
                self.usual_stops_ms[cue.step] = cue.agent_stop_ms - cue.start_ms
        if result.cue_record:
            self._records[result.id] = result.cue_record
            if len(self._records) > MOST_POOLED:
                del self._records[next(iter(self._records))]

    def count_a_first_try(self) -> asyncio.Future[None]:
        """Returns when its batch is in. The other calls may settle a doubt, and they are being placed anyway."""
        batch, self._unscored = self._batch, self._unscored - 1
        if self._unscored % (MOST_POOLED // 2) == 0:
            self._batch = asyncio.get_running_loop().create_future()
            batch.set_result(None)
        return batch

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """One more try often settles every open call. If a few have not, each needs its own, and none waits."""
        async with self._one_at_a_time:
            if self._redials <= RETRIES_FOR_A_CUE:
                yield
                return
        yield

    def count_a_redial(self) -> None:
        self._redials += 1
