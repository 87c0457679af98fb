"""What the calls of one scenario have shown of the agent so far, and when one of them should find out more."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from simulator.runs.results.result import CallResult
from simulator.scoring.rules.cues.record import MOST_POOLED, CueRecord
from simulator.spec.scenario.scenario import RETRIES_FOR_A_CUE


class CuePool:
    def __init__(self) -> None:
        self._records: dict[str, CueRecord] = {}
        self.usual_stops_ms: dict[int, float] = {}  # by step

    def records(self, but: str = "") -> list[CueRecord]:
        return [record for call_id, record in self._records.items() if call_id != but]

    def add(self, result: CallResult) -> None:
        for cue in result.events if result.counted else ():
            if cue.outcome == "yielded" and cue.agent_stop_ms and cue.start_ms:
                self.usual_stops_ms[cue.step] = cue.agent_stop_ms - cue.start_ms
        self._records |= {each.id: each.cue_record for each in result.other_attempts}
        if result.cue_record:
            self._records[result.id] = result.cue_record
        while len(self._records) > MOST_POOLED:
            del self._records[next(iter(self._records))]


class Tally(NamedTuple):
    """How far a scenario's calls have got."""

    unscored: int  # of their first attempts
    redials: int
    is_redialling: bool

    @classmethod
    def of(cls, planned_calls: int, scored: Mapping[tuple[str, int], int]) -> Self:
        """`scored` counts the calls that have a result, by their state and the last attempt that was dialled."""
        redials = sum(
            calls * (attempt - 1 + (state in ("again", "taken"))) for (state, attempt), calls in scored.items()
        )
        is_redialling = any(calls and state not in ("open", "ended") for (state, _), calls in scored.items())
        return cls(planned_calls - sum(scored.values()), redials, is_redialling)

    def allows_a_redial(self, since: "Tally") -> bool:
        """Whether a call that was left open at `since` may be dialled again.

        The rest of its batch may settle the doubt, and is being placed anyway. Then one more try often settles every
        open call. If a few have not, each call needs its own, and none waits.
        """
        batch_is_in = self.unscored <= since.unscored - since.unscored % (MOST_POOLED // 2)
        return batch_is_in and (not self.is_redialling or self.redials > RETRIES_FOR_A_CUE)
