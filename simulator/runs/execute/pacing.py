"""When a target may be dialled: at its pace, and again while it is still being deployed."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import structlog

from simulator.spec.targets import Target
from simulator.tape.tape import Ending, Tape

log = structlog.get_logger(__name__)

_USUAL_DIALS_PER_S = 50  # hundreds in one instant would keep us from noticing their answers in time
_AGAIN_AFTER_S = 2
_NOT_UP_YET = (None, 404, 408, 480, 500, 502, 503, 504)  # None: nothing answered


class Readiness:
    """A run redials a target that is not up yet. Once a call has got through, a failure is reported instead."""

    def __init__(self, timeout_ms: float) -> None:
        self._timeout_s = timeout_ms / 1000
        self._deadline: float | None = None

    def before_a_dial(self) -> None:
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().time() + self._timeout_s

    def end_within(self, left_s: float) -> None:
        """Shortens the wait, since the run's calls in other processes may have used some of it."""
        self._deadline = min(self._deadline or math.inf, asyncio.get_running_loop().time() + left_s)

    def wait_s(self, tape: Tape) -> float | None:
        """How long to wait before dialling again. None if that call stands."""
        ending, now = tape.ending, asyncio.get_running_loop().time()
        if tape.length:
            self._deadline = now
        is_down = ending.reason in ("unreachable", "no_answer") or (ending.reason == "rejected" and ending.status)
        left_s = (self._deadline or now) - now
        return min(_AGAIN_AFTER_S, left_s) if is_down and ending.status in _NOT_UP_YET and left_s > 0 else None


class DialPacer:
    """Spaces dials evenly, since a trunk counts a burst against its limit."""

    def __init__(self, calls_per_second: float | None) -> None:
        self._interval_s = 1 / calls_per_second if calls_per_second else 0.0
        self._next_dial = 0.0

    async def wait(self, stop: asyncio.Future[Any]) -> None:
        now = asyncio.get_running_loop().time()
        turn = max(now, self._next_dial)
        self._next_dial = turn + self._interval_s
        if turn > now:
            await asyncio.wait([stop], timeout=turn - now)


def log_held_back(calls: int) -> None:
    log.warning("a call waits, since this machine can measure no more at once", live_calls=calls)


@dataclass(frozen=True)
class TargetPacing:
    """What a run's calls share on their way to the target."""

    target: Target
    run_folder: Path
    stop: asyncio.Future[Ending]
    pacer: DialPacer
    readiness: Readiness
    on_held_back: Callable[[int], None] = log_held_back  # with the number of calls that are up
    is_load_run: bool = False

    @classmethod
    def to(cls, target: Target, run_folder: Path, stop: asyncio.Future[Ending]) -> Self:
        return cls(target, run_folder, stop, DialPacer(dials_per_second(target)), Readiness(target.ready_timeout))


def dials_per_second(target: Target) -> float:
    return target.calls_per_second or _USUAL_DIALS_PER_S
