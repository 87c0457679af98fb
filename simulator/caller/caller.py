"""The caller: a state machine that is woken by speech edges and its own timer, and answers with orders.

The script runs as a generator. Each `yield` names the sample at which to wake, and any edge wakes it sooner,
so every wait sits in a loop that checks its condition again. Edges are reported late and carry their true
time, so deadlines count from the edge and not from now.
"""

import sys
from collections.abc import Generator
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

from simulator.audio.samples import FRAME_MS, Samples, Span, samples_in
from simulator.caller.script import Action, Script
from simulator.caller.tape import Deed, EndReason
from simulator.spec.steps import MIN_CUE_DELAY_MS

OPTIONAL_GREETING_MS = 3000
REQUIRED_GREETING_MS = 10_000
EARLY_REPLY_MS = 500  # a reply may start this long before the line's end
MAX_UNANSWERED_IN_A_ROW = 2

_EDGE_LAG_MS = 300  # an edge is known by then
_STILL_GOING = sys.maxsize
_Result = TypeVar("_Result")
_Waiting = Generator[Samples, None, _Result]


@dataclass(frozen=True)
class Play:
    step: int
    at: Samples


@dataclass(frozen=True)
class HangUp:
    reason: EndReason


class Caller:
    def __init__(self, script: Script, answered_at: Samples) -> None:
        self.wake_at: Samples = 0
        self.deeds: list[Deed] = []
        self._script = script
        self._frame = self._samples(FRAME_MS)
        self._answered_at = answered_at
        self._now: Samples = 0
        self._orders: list[Play | HangUp] = []
        self._phrases: list[Span] = []
        self._own_end: Samples | None = None
        self._turn_onset: Samples | None = None
        self._unanswered_in_a_row = 0
        self._steps = self._follow_script()

    def on_agent_onset(self, onset: Samples) -> None:
        if self._agent_is_speaking:
            corrected = self._phrases.pop()
            if self._turn_onset == corrected.start:
                self._turn_onset = onset
        self._phrases.append(Span(onset, _STILL_GOING))
        self.wake_at = 0

    def on_agent_offset(self, offset: Samples) -> None:
        self._phrases[-1] = Span(self._phrases[-1].start, offset)
        self.wake_at = 0

    def wake(self, now: Samples) -> list[Play | HangUp]:
        """`now` is the start of the next frame to be sent. Call this when `wake_at` is before that frame's end."""
        self._now = now
        limit = self._answered_at + self._script.time_limit
        if self._has_come(limit):
            return [HangUp("time_limit")]
        wake_at = next(self._steps, None)
        if wake_at is None:
            return [HangUp("caller_hung_up")]
        self.wake_at = min(wake_at, limit)
        orders, self._orders = self._orders, []
        return orders

    def _follow_script(self) -> _Waiting[None]:
        actions = self._script.actions
        if self._script.greeting != "none" and not actions[0].is_cue:
            patience_ms = REQUIRED_GREETING_MS if self._script.greeting == "required" else OPTIONAL_GREETING_MS
            yield from self._await_speech(self._answered_at, self._samples(patience_ms))
        for action, following in zip_longest(actions, actions[1:]):
            if action.kind == "hangup":
                yield self._now + self._frame  # the frame that ends the last line has yet to leave
                self.deeds.append(Deed(action.step, self._now, Span(self._now, self._now)))
                return
            if action.is_cue:
                yield from self._cue(action)
            elif action.kind == "say":
                yield from self._perform(
                    action, (yield from self._await_turn_end(action.turn_gap + self._script.reaction))
                )
            else:
                yield from self._perform(action, (yield from self._await_turn_end(action.turn_gap)))
            if action.owed_reply and not (following and following.kind == "hangup"):
                yield from self._await_reply(action)
                if self._unanswered_in_a_row == MAX_UNANSWERED_IN_A_ROW:
                    return
        yield from self._await_turn_end(self._script.closing_gap)

    def _perform(self, action: Action, due: Samples) -> _Waiting[None]:
        start = max(due, self._now)
        span = Span(start, start + action.length)
        self.deeds.append(Deed(action.step, due, span))
        if action.kind != "wait":
            self._orders.append(Play(action.step, start))
            self._own_end = span.end
        if action.takes_turn or action.kind == "wait":
            self._turn_onset = None
        yield from self._sleep_until(span.end)

    def _cue(self, action: Action) -> _Waiting[None]:
        waited_already = (
            self._unanswered_in_a_row and self.deeds and self._script.actions[self.deeds[-1].step].owed_reply
        )
        if self._turn_onset is None and not waited_already:
            self._turn_onset = yield from self._await_speech(self._now, action.timeout)
        due = None
        while self._turn_onset is not None:
            due = max(self._turn_onset + action.after, self._own_end or 0)
            phrase = self._phrases[-1]
            if self._agent_is_speaking:
                due = max(due, phrase.start + self._samples(MIN_CUE_DELAY_MS))
                if self._has_come(due):
                    yield from self._perform(action, due)
                    return
                yield due
            elif self._has_come(phrase.end + action.turn_gap):
                break
            else:
                yield phrase.end + action.turn_gap
        if action.takes_turn:  # spoken all the same, so that the dialogue goes on
            yield from self._perform(action, self._now)
        else:
            self.deeds.append(Deed(action.step, due, None))

    def _await_reply(self, action: Action) -> _Waiting[None]:
        line = self.deeds[-1].span
        assert line is not None
        # The speech that an interrupt was aimed at may still be running, and that is no reply.
        earliest = max(line.start, line.end - self._samples(EARLY_REPLY_MS)) if action.is_cue else 0
        self._turn_onset = yield from self._await_speech(line.end, action.timeout, earliest)
        heard = bool(self._phrases) and self._phrases[-1].end > line.end
        self._unanswered_in_a_row = 0 if heard else self._unanswered_in_a_row + 1

    def _await_speech(self, since: Samples, timeout: Samples, earliest: Samples = 0) -> _Waiting[Samples | None]:
        """The onset of the first phrase that lasts beyond `since`."""
        settled = since + self._samples(_EDGE_LAG_MS)
        while True:
            phrase = next((p for p in self._phrases if p.end > since and p.start >= earliest), None)
            if phrase and (phrase.start >= since or self._has_come(settled)):
                return phrase.start
            if phrase:
                yield settled  # it may be a murmur whose end is not reported yet
            elif self._has_come(settled + timeout):
                return None
            else:
                yield settled + timeout

    def _await_turn_end(self, gap: Samples) -> _Waiting[Samples]:
        while True:
            ends = [phrase.end for phrase in self._phrases[-1:]] + ([] if self._own_end is None else [self._own_end])
            over_at = max(ends) + gap if ends else 0
            if self._has_come(over_at):
                return max(over_at, self._now, self._last_deed_end)
            yield over_at

    def _sleep_until(self, moment: Samples) -> _Waiting[None]:
        while not self._has_come(moment):
            yield moment

    def _has_come(self, moment: Samples) -> bool:
        return moment < self._now + self._frame

    @property
    def _last_deed_end(self) -> Samples:
        span = self.deeds[-1].span if self.deeds else None
        return span.end if span else 0

    @property
    def _agent_is_speaking(self) -> bool:
        return bool(self._phrases) and self._phrases[-1].end == _STILL_GOING

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._script.rate)
