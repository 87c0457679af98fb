"""What every step is made of: what the caller has heard, playing a line, and waiting for the agent."""

import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from simulator.audio.dtmf import Press
from simulator.audio.phrase import Phrase
from simulator.audio.samples import FRAME_MS, Samples, Span, samples_in
from simulator.caller.questions import Question
from simulator.caller.script import EARLY_REPLY_MS, Action, Script
from simulator.caller.tape import Deed, EndReason

MAX_UNANSWERED_IN_A_ROW = 2
HOLD_PATIENCE_MS = 10_000  # or a step's own timeout, if that is longer
EDGE_LAG_MS = 300  # an edge is known by then
STILL_GOING = sys.maxsize

_Result = TypeVar("_Result")
Waiting = Generator[Samples, None, _Result]


@dataclass(frozen=True)
class Play:
    action: Action
    at: Samples


@dataclass(frozen=True)
class HangUp:
    reason: EndReason


Order = Play | HangUp | Question


class TurnTaking:
    def __init__(self, script: Script) -> None:
        self.wake_at: Samples = 0
        self.deeds: list[Deed] = []
        self._holds: list[Span] = []
        self._script = script
        self._frame = self._samples(FRAME_MS)
        self._now: Samples = 0
        self._orders: list[Order] = []
        self._phrases: list[Phrase] = []
        self._own_end: Samples | None = None
        self._turn_opener: int | None = None  # the phrase that began the turn which cues count from
        self._owed: Deed | None = None  # the line whose reply is yet to be waited for
        self._unanswered_in_a_row = 0
        self._keys: list[Press] = []

    def on_agent_onset(self, onset: Samples, uncertainty: Samples) -> None:
        if self._agent_is_speaking:
            self._phrases.pop()  # this corrects it
        onset = max(onset, self._phrases[-1].end if self._phrases else 0)
        self._phrases.append(Phrase(onset, STILL_GOING, 0, uncertainty))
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
        self._holds.append(Span(self._holds.pop().start, moment) if self.is_held else Span(moment, STILL_GOING))
        self.wake_at = 0

    @property
    def is_held(self) -> bool:
        return bool(self._holds) and self._holds[-1].end == STILL_GOING

    def holds_until(self, end: Samples) -> list[Span]:
        return [Span(hold.start, min(hold.end, end)) for hold in self._holds]

    def _perform(self, plan: Deed) -> Waiting[None]:
        """Starts when it is due, or at once if that has passed."""
        action, start = plan.action, max(plan.due or 0, self._now)
        if action.is_keys:  # a key's event travels between two frames
            start += -start % self._frame
        span = Span(start, start + action.length)
        self.deeds.append(replace(plan, span=span))
        if action.is_heard:
            self._orders.append(Play(action, start))
            self._own_end = span.end
        if action.takes_turn:
            self._owed = self.deeds[-1] if action.owed_reply else None
        if action.takes_turn or action.kind == "wait":
            self._turn_opener = None
        yield from self._sleep_until(span.end)

    def _await_reply(self) -> Waiting[None]:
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
    ) -> Waiting[int | None]:
        """The index of the first phrase that lasts beyond `since`."""
        settled = since + self._samples(EDGE_LAG_MS)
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

    def _await_turn_end(self, gap: Samples, timeout: Samples = 0) -> Waiting[Samples]:
        while not self._has_come(over_at := self._turn_over_at(gap, timeout)):
            yield over_at
        return max(over_at, self._now, self._last_deed_end)

    def _turn_over_at(self, gap: Samples, timeout: Samples) -> Samples:
        """The agent also has the turn while it presses keys, and for a time while it has us on hold."""
        patience = max(timeout, self._samples(HOLD_PATIENCE_MS))
        ends = [phrase.end for phrase in self._phrases[-1:]] + ([] if self._own_end is None else [self._own_end])
        ends += [key.span.end for key in self._keys[-1:]]
        ends += [min(hold.end, hold.start + patience) for hold in self._holds[-1:]]
        return max(ends) + gap if ends else 0

    def _sleep_until(self, moment: Samples) -> Waiting[None]:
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
        return bool(self._phrases) and self._phrases[-1].end == STILL_GOING

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._script.rate)
