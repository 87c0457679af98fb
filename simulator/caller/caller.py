"""The caller: a state machine that is woken by speech edges and its own timer, and answers with orders.

The script runs as a generator. Each `yield` names the sample at which to wake, and any edge wakes it sooner,
so every wait sits in a loop that checks its condition again. Edges are reported late and carry their true
time, so deadlines count from the edge and not from now.
"""

import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

from simulator.audio.dtmf import Press
from simulator.audio.floor import Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import FRAME_MS, Samples, Span, samples_in
from simulator.caller.cues import judge_cue
from simulator.caller.script import EARLY_REPLY_MS, Action, Script
from simulator.caller.tape import Deed, EndReason
from simulator.spec.steps import MIN_CUE_DELAY_MS

OPTIONAL_GREETING_MS = 3000
REQUIRED_GREETING_MS = 10_000
MAX_UNANSWERED_IN_A_ROW = 2
HOLD_PATIENCE_MS = 10_000  # or a step's own timeout, if that is longer

_EDGE_LAG_MS = 300  # an edge is known by then
_STILL_GOING = sys.maxsize
_Result = TypeVar("_Result")
_Waiting = Generator[Samples, None, _Result]
_Aim = tuple[Samples | None, Samples | None]  # when a cue is due, and how sure that is. None if it cannot land.


@dataclass(frozen=True)
class Play:
    action: Action
    at: Samples


@dataclass(frozen=True)
class HangUp:
    reason: EndReason


class Caller:
    def __init__(self, script: Script, answered_at: Samples) -> None:
        self.wake_at: Samples = 0
        self.deeds: list[Deed] = []
        self._holds: list[Span] = []
        self._script = script
        self._frame = self._samples(FRAME_MS)
        self._answered_at = answered_at
        self._now: Samples = 0
        self._orders: list[Play | HangUp] = []
        self._phrases: list[Phrase] = []
        self._own_end: Samples | None = None
        self._turn_opener: int | None = None  # the phrase that began the turn which cues count from
        self._owed: Deed | None = None  # the line whose reply is yet to be waited for
        self._unanswered_in_a_row = 0
        self._keys: list[Press] = []
        self._steps = self._follow_script()

    def on_agent_onset(self, onset: Samples, uncertainty: Samples) -> None:
        if self._agent_is_speaking:
            self._phrases.pop()  # this corrects it
        onset = max(onset, self._phrases[-1].end if self._phrases else 0)
        self._phrases.append(Phrase(onset, _STILL_GOING, 0, uncertainty))
        self.wake_at = 0

    def on_agent_offset(self, offset: Samples, stop_chance: float) -> None:
        """An offset before its onset takes the phrase back: it was our own echo."""
        phrase = self._phrases.pop()
        if offset > phrase.start:
            self._phrases.append(replace(phrase, end=offset, stop_chance=stop_chance))
        elif self._turn_opener == len(self._phrases):
            self._turn_opener = None
        self.wake_at = 0

    def on_agent_keys(self, keys: Sequence[Press]) -> None:
        """All so far, of which the last may still be growing."""
        if self._keys[-1:] != keys[-1:]:
            self._keys, self.wake_at = list(keys), 0

    def on_hold_or_resume(self, moment: Samples) -> None:
        self._holds.append(Span(self._holds.pop().start, moment) if self.is_held else Span(moment, _STILL_GOING))
        self.wake_at = 0

    @property
    def is_held(self) -> bool:
        return bool(self._holds) and self._holds[-1].end == _STILL_GOING

    def holds_until(self, end: Samples) -> list[Span]:
        return [Span(hold.start, min(hold.end, end)) for hold in self._holds]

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
                self.deeds.append(Deed(action, self._now, Span(self._now, self._now)))
                return
            if action.is_cue:
                yield from self._cue_until_measured(action)
            elif action.kind == "expect":
                yield from self._listen_on(action)
            else:
                yield from self._take_turn(action)
            if not (
                self._has_given_up or (following and (following.kind == "hangup" or following.anchor == "line_end"))
            ):
                yield from self._await_reply()
            if self._has_given_up:
                return
        yield from self._await_turn_end(self._script.closing_gap)

    def _take_turn(self, action: Action) -> _Waiting[None]:
        reaction = self._script.reaction if action.kind == "say" else 0
        yield from self._perform(action, (yield from self._await_turn_end(action.turn_gap + reaction, action.timeout)))

    def _perform(self, action: Action, due: Samples, due_uncertainty: Samples | None = None) -> _Waiting[None]:
        start = max(due, self._now)
        if action.is_keys:  # a key's event travels between two frames
            start += -start % self._frame
        span = Span(start, start + action.length)
        self.deeds.append(Deed(action, due, span, due_uncertainty))
        if action.is_heard:
            self._orders.append(Play(action, start))
            self._own_end = span.end
        if action.takes_turn:
            self._owed = self.deeds[-1] if action.owed_reply else None
        if action.takes_turn or action.kind == "wait":
            self._turn_opener = None
        yield from self._sleep_until(span.end)

    def _listen_on(self, action: Action) -> _Waiting[None]:
        """Stays for as long as an expected silence lasts, or an expected hang-up, transfer or key may take."""
        quiet_since = self._last_deed_end
        start = yield from self._await_turn_end(action.turn_gap, action.timeout)
        quiet_since = max([quiet_since, *(phrase.end for phrase in self._phrases[-1:])])
        least = max(start, quiet_since + action.length + self._samples(_EDGE_LAG_MS))
        span = Span(start, max(least, quiet_since + action.timeout))
        self.deeds.append(Deed(action, start, span))
        self._turn_opener = None
        if (keys := action.wants("dtmf")) and not action.expects_the_end:
            since = 0 if action.checks_whole_call else self._last_line.start
            while not self._has_come(span.end) and sum(key.span.start >= since for key in self._keys) < len(keys):
                yield span.end
            self.deeds[-1] = Deed(action, start, Span(start, max(least, self._now)))
            span = Span(start, (yield from self._await_turn_end(action.turn_gap)))  # one key too many may follow
        yield from self._sleep_until(span.end)

    def _cue_until_measured(self, action: Action) -> _Waiting[None]:
        for _ in range(action.retry_times):
            assert action.retry is not None
            yield from self._cue(action, is_last_try=False)
            cue = self.deeds[-1].span
            if action.is_in_silence:
                yield from self._await_reply()
            if cue and (yield from self._is_measured(action, cue)):
                return
            yield from self._await_reply()
            if not self._has_given_up:
                yield from self._take_turn(action.retry)
            if action.anchor != "line_end":
                yield from self._await_reply()
            if self._has_given_up:
                return
        yield from self._cue(action, is_last_try=True)

    def _is_measured(self, action: Action, cue: Span) -> _Waiting[bool]:
        """The scorer's own question, asked of what has been heard so far. The tape has the last word."""
        window_closed = cue.start + action.window + self._samples(_EDGE_LAG_MS)
        while True:
            reaction = judge_cue(self.deeds[-1], _STILL_GOING, Floor(self._script.rate, self._phrases), self.deeds)
            turn_over = self._phrases[-1].end + action.turn_gap if self._phrases and not self._agent_is_speaking else 0
            known_at = max(window_closed, turn_over if reaction.outcome == "unclear" else 0)
            if reaction.outcome == "yielded" or self._has_come(known_at):
                return reaction.is_sure
            yield known_at

    def _cue(self, action: Action, *, is_last_try: bool) -> _Waiting[None]:
        aim = {"onset": self._aim_at_speech, "line_end": self._aim_after_line, "agent_pause": self._aim_at_pause}
        due, uncertainty = yield from aim[action.anchor](action)
        if due is not None and uncertainty is not None:
            yield from self._perform(action, due, uncertainty)
            if action.anchor == "agent_pause" and not action.takes_turn:  # the rest may be a lookup away
                yield from self._await_speech(due, action.timeout)
        elif action.takes_turn and is_last_try:  # spoken all the same, so that the dialogue goes on
            yield from self._perform(action, self._now)
        else:
            self.deeds.append(Deed(action, due, None))

    def _aim_at_speech(self, action: Action) -> _Waiting[_Aim]:
        due = None
        while opener := (yield from self._await_opener(action)):
            phrase = self._phrases[-1]
            due = max(opener.start + action.after, self._own_end or 0)
            if self._agent_is_speaking:
                due = max(due, phrase.start + self._samples(MIN_CUE_DELAY_MS))
                if self._has_come(due):
                    return due, opener.start_uncertainty
                yield due
            elif self._has_come(phrase.end + action.turn_gap):
                break
            else:
                yield phrase.end + action.turn_gap
        return due, None

    def _aim_after_line(self, action: Action) -> _Waiting[_Aim]:
        due = max(self._last_line.end + action.after, self._own_end or 0)
        yield from self._sleep_until(due)
        has_replied = bool(self._phrases) and self._phrases[-1].end > self._last_line.end
        return due, None if self._agent_is_speaking or (has_replied and not action.takes_turn) else 0

    def _aim_at_pause(self, action: Action) -> _Waiting[_Aim]:
        while (yield from self._await_opener(action)):
            due = max(self._phrases[-1].end + action.after, self._own_end or 0)
            if self._has_come(due):
                return due, self._phrases[-1].end_uncertainty
            yield due
        return None, None

    def _await_opener(self, action: Action) -> _Waiting[Phrase | None]:
        waited_already = self._unanswered_in_a_row and self.deeds and self.deeds[-1].action.owed_reply
        if self._turn_opener is None and not waited_already:
            self._turn_opener = yield from self._await_speech(self._now, action.timeout)
        return None if self._turn_opener is None else self._phrases[self._turn_opener]

    def _await_reply(self) -> _Waiting[None]:
        owed, self._owed = self._owed, None
        if owed is None or owed.span is None:
            return
        action, line = owed.action, owed.span
        # The speech that an interrupt was aimed at may still be running, and that is no reply.
        earliest = max(line.start, line.end - self._samples(EARLY_REPLY_MS)) if action.is_cue else 0

        def has_keyed() -> bool:
            return "dtmf" in action.other_replies and any(key.span.start >= line.start for key in self._keys[-1:])

        self._turn_opener = yield from self._await_speech(line.end, action.timeout, earliest, unless=has_keyed)
        heard = has_keyed() or (bool(self._phrases) and self._phrases[-1].end > line.end)
        self._unanswered_in_a_row = 0 if heard else self._unanswered_in_a_row + 1

    def _await_speech(
        self, since: Samples, timeout: Samples, earliest: Samples = 0, unless: Callable[[], bool] = lambda: False
    ) -> _Waiting[int | None]:
        """The index of the first phrase that lasts beyond `since`."""
        settled = since + self._samples(_EDGE_LAG_MS)
        while True:
            phrase = next((p for p in self._phrases if p.end > since and p.start >= earliest), None)
            if phrase and (phrase.start >= since or self._has_come(settled)):
                return self._phrases.index(phrase)
            if phrase:
                yield settled  # it may be a murmur whose end is not reported yet
            elif self._has_come(settled + timeout) or unless():
                return None
            else:
                yield settled + timeout

    def _await_turn_end(self, gap: Samples, timeout: Samples = 0) -> _Waiting[Samples]:
        """The agent also has the turn while it presses keys, and for a time while it has us on hold."""
        patience = max(timeout, self._samples(HOLD_PATIENCE_MS))
        while True:
            ends = [phrase.end for phrase in self._phrases[-1:]] + ([] if self._own_end is None else [self._own_end])
            ends += [key.span.end for key in self._keys[-1:]]
            ends += [min(hold.end, hold.start + patience) for hold in self._holds[-1:]]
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
    def _has_given_up(self) -> bool:
        return self._unanswered_in_a_row >= MAX_UNANSWERED_IN_A_ROW

    @property
    def _last_line(self) -> Span:
        return next((deed.span for deed in reversed(self.deeds) if deed.span and deed.action.takes_turn), Span(0, 0))

    @property
    def _last_deed_end(self) -> Samples:
        span = self.deeds[-1].span if self.deeds else None
        return span.end if span else 0

    @property
    def _agent_is_speaking(self) -> bool:
        return bool(self._phrases) and self._phrases[-1].end == _STILL_GOING

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._script.rate)
