"""What every step is made of: what the caller has heard, playing a line, and waiting for the agent."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from simulator.audio.dsp.call_progress import Tone, refusal_in, rings
from simulator.audio.dsp.dtmf import Press
from simulator.audio.phrase import Phrase, PhraseEnding
from simulator.audio.samples import FRAME_MS, Samples, Span, samples_in
from simulator.audio.timeline import BREATH_MS
from simulator.caller.questions import LastWords, Need, PolicyReply, PolicyRequest
from simulator.caller.script import Script
from simulator.caller.turn_end import LONGEST_OWN_PAUSE_MS, TurnSigns, turn_gap_ms
from simulator.tape.actions import (
    EARLY_REPLY_MS,
    GREETING_WAIT_MS,
    Action,
    CueAction,
    DialogueAction,
    SpokenAction,
    only,
)
from simulator.tape.inside import ToolCall
from simulator.tape.tape import EndReason, PlayedStep, spoken_steps

MAX_UNANSWERED_IN_A_ROW = 2
HOLD_PATIENCE_MS = 10_000  # or a step's own timeout, if that is longer
TOOL_PATIENCE_MS = 20_000  # likewise
EDGE_LAG_MS = 300  # an edge is known by then
_REACTS_WITHIN_MS = 2000
_SPEAKS_AFTER_A_TOOL_MS = 3500
_MOST_FOR_LAST_WORDS_MS = 5000
_LONGEST_RINGING_MS = 60_000
STILL_GOING = sys.maxsize

_Result = TypeVar("_Result")
Waiting = Generator[Samples, None, _Result]


@dataclass(frozen=True)
class Play:
    action: SpokenAction
    at: Samples


@dataclass(frozen=True)
class HangUp:
    reason: EndReason


Order = Play | HangUp | PolicyRequest


class TurnTaking:
    def __init__(self, script: Script) -> None:
        self.wake_at: Samples = 0
        self.steps: list[PlayedStep[Action]] = []
        self._holds: list[Span] = []
        self._script = script
        self._frame = self._samples(FRAME_MS)
        self._now: Samples = 0
        self._orders: list[Order] = []
        self._phrases: list[Phrase] = []
        self._own_end: Samples | None = None
        self._turn_opener: int | None = None  # the phrase that began the turn which cues count from
        self._awaiting_reply: PlayedStep | None = None  # the line whose reply is yet to be waited for
        self._unanswered_in_a_row = 0
        self._keys: list[Press] = []
        self._asked: PolicyRequest | None = None
        self._reply: PolicyReply | None = None  # in answer to that
        self._longest_pause: Samples = 0
        self._tools: dict[tuple[str, str], ToolCall] = {}
        self._tools_that_end: set[tuple[str, str]] = set()  # so that no report of an end means it still runs
        self._tones: list[Tone] = []
        self._rang_until: Samples = 0
        self.agent_is_busy = False

    def on_agent_onset(self, onset: Samples, uncertainty: Samples) -> None:
        if self._agent_is_speaking:
            self._phrases.pop()  # this corrects it
        onset = max(onset, self._phrases[-1].end if self._phrases else 0)
        self._note_pause_before(onset)
        self._phrases.append(Phrase(onset, STILL_GOING, start_uncertainty=uncertainty))
        self.wake_at = 0

    def on_agent_offset(self, offset: Samples, ending: PhraseEnding) -> None:
        """An offset before its onset takes the phrase back: it was our own echo."""
        phrase = self._phrases.pop()
        if offset > phrase.start:
            self._phrases.append(replace(phrase, end=offset, ending=ending))
        elif self._turn_opener == len(self._phrases):
            self._turn_opener = None
        self.wake_at = 0

    @property
    def listens_for_ringback(self) -> bool:
        is_over = bool(self._tones) and self._now - self._tones[0].start > self._samples(_LONGEST_RINGING_MS)
        return self._own_end is None and not (self._agent_is_speaking or is_over)

    def on_tones(self, tones: Sequence[Tone]) -> None:
        """Takes the tones of the last second or so. The speech detector may have taken the start of one for speech."""
        self._tones += tones
        if not refusal_in(self._tones, self._script.rate):
            self._rang_until = max((ring.end for ring in rings(self._tones, self._script.rate)), default=0)
        last = self._phrases[-1] if self._phrases else None
        if last and any(tone.span.overlap(last.span) > last.length * 0.6 for tone in tones):
            self.on_agent_offset(last.start, "natural")
        self.wake_at = 0

    def on_agent_state(self, *, is_busy: bool) -> None:
        self.agent_is_busy, self.wake_at = is_busy, 0

    def on_tool(self, tool: ToolCall, *, expects_an_end: bool) -> None:
        """Takes a tool call as it starts, and again when more is known of it."""
        self._tools[tool.source, tool.id], self.wake_at = tool, 0
        if expects_an_end:
            self._tools_that_end.add((tool.source, tool.id))

    def on_reply(self, reply: PolicyReply) -> None:
        if self._asked and reply.number == self._asked.number:
            self._reply, self.wake_at = reply, 0

    def on_agent_keys(self, keys: Sequence[Press]) -> None:
        """Takes all the keys so far. The last may still be held down."""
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

    def _perform(self, plan: PlayedStep) -> Waiting[None]:
        """Starts when it is due, or at once if that has passed."""
        action, start = plan.action, max(plan.due or 0, self._now)
        if action.is_keys:  # a key's event travels between two frames
            start += -start % self._frame
        span = Span(start, start + action.length)
        self.steps.append(played := replace(plan, span=span))
        self._orders.append(Play(action, start))
        self._own_end = span.end
        if action.takes_turn:
            self._awaiting_reply = played if action.expects_reply else None
            self._turn_opener = None
        yield from self._sleep_until(span.end)

    def _await_reply(self) -> Waiting[None]:
        awaiting, self._awaiting_reply = self._awaiting_reply, None
        if awaiting is None:
            return
        action, line = awaiting.action, awaiting.line
        # The speech that an interrupt was aimed at may still be running, and that is no reply.
        earliest = max(line.start, line.end - self._samples(EARLY_REPLY_MS)) if isinstance(action, CueAction) else 0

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
            elif self._has_come(given_up_at := max(settled, self._rang_until) + timeout) or unless():
                return None
            else:
                yield given_up_at

    def _await_turn_end(self, action: Action, reaction: Samples = 0) -> Waiting[Samples]:
        while not self._has_come(over_at := self._turn_over_at(action, reaction)):
            yield min(over_at, self._ask_for_last_words(action))
        return max(over_at, self._now, self._last_step_end)

    def _turn_over_at(self, action: Action, reaction: Samples = 0) -> Samples:
        """The agent also has the turn while it presses keys, and for a time while it has us on hold."""
        patience = max(action.timeout, self._samples(HOLD_PATIENCE_MS))
        ends = [phrase.end for phrase in self._phrases[-1:]] + ([] if self._own_end is None else [self._own_end])
        ends += [key.span.end for key in self._keys[-1:]]
        ends += [min(hold.end, hold.start + patience) for hold in self._holds[-1:]]
        over_at = max(ends) + self._turn_gap(action) + reaction if ends else 0
        over_at = max([over_at, *self._tools_over_at(action)])
        awaits_a_greeting = self._own_end is None and self._script.greeting != "none"
        is_ringing = awaits_a_greeting and self._rang_until > max(ends, default=0)
        return max(over_at, self._rang_until + self._samples(GREETING_WAIT_MS)) if is_ringing else over_at

    def _tools_over_at(self, action: Action) -> Iterator[Samples]:
        """An agent whose tool is running has more to say, unless it has asked the caller something meanwhile."""
        if not (action.gap_is_auto and self._tools) or self._last_words == "question":
            return
        for tool in (each for each in self._tools.values() if each.start >= self._last_line.start):
            if tool.end is None and (tool.source, tool.id) in self._tools_that_end:
                yield tool.start + max(action.timeout, self._samples(TOOL_PATIENCE_MS))
            elif tool.end is not None and not (self._phrases and self._phrases[-1].start >= tool.end):
                yield tool.end + self._samples(_SPEAKS_AFTER_A_TOOL_MS)

    @property
    def _last_words(self) -> LastWords | None:
        """How the agent's turn so far ends, once the recogniser has said."""
        asked, reply = self._asked, self._reply
        return reply.last_words if reply and asked and asked.speech[-1:] == self._agents_turn[-1:] else None

    def _turn_gap(self, action: Action) -> Samples:
        if self._agent_is_speaking or not (turn := self._agents_turn):
            return action.turn_gap
        asked, last_words, end, ms = self._asked, self._last_words, turn[-1].end, 1000 / self._script.rate
        if last_words == "notice":  # the greeting is still to come
            return max(action.turn_gap, self._samples(GREETING_WAIT_MS))
        if not action.gap_is_auto:
            return action.turn_gap
        of_this_step = [action, asked.action] if asked and asked.action.step == action.step else [action]
        is_in_a_dialogue = only(DialogueAction, of_this_step)
        signs = TurnSigns(
            last_pause_ms=(turn[-1].start - turn[-2].end) * ms if len(turn) > 1 else 0,
            turn_ms=(end - turn[0].start) * ms,
            longest_pause_ms=self._longest_pause * ms,
            last_words=last_words or ("sentence" if is_in_a_dialogue else None),  # which waits for its words anyway
            is_busy=self.agent_is_busy,
            is_patient=self._script.is_patient,
            follows_a_murmur=any(not played.action.takes_turn for played in self._sounds_before(end)),
        )
        return self._samples(turn_gap_ms(signs))

    def _ask_for_last_words(self, action: Action) -> Samples:
        """Asks how the agent's turn ended, once it has been silent for a breath. Returns when to try again."""
        is_open = action.gap_is_auto or self._own_end is None
        if not (is_open and self._script.hears_turns_out and (turn := self._agents_turn)):
            return STILL_GOING
        if not self._has_come(due := min(turn[-1].end + self._samples(BREATH_MS), STILL_GOING)):
            return due
        since = turn[-1].end - self._samples(_MOST_FOR_LAST_WORDS_MS)
        speech = (*(each for each in turn[:-1] if each.start >= since), turn[-1])
        if not (self._asked and self._asked.speech[-1:] == speech[-1:]):
            self._ask("last words", action, speech)
        return STILL_GOING

    def _note_pause_before(self, onset: Samples) -> None:
        if not self._phrases or (self._own_end or 0) > (end := self._phrases[-1].end) - self._samples(BREATH_MS):
            return
        is_a_pause = self._samples(BREATH_MS) <= onset - end <= self._samples(LONGEST_OWN_PAUSE_MS)
        if is_a_pause and all(played.action.takes_turn for played in self._sounds_before(end)):
            self._longest_pause = max(self._longest_pause, onset - end)

    def _sounds_before(self, silence: Samples) -> list[PlayedStep]:
        """The caller's own sounds that may have caused that silence."""
        early, late = self._samples(BREATH_MS), self._samples(_REACTS_WITHIN_MS)
        recent = spoken_steps(self.steps[-3:])
        return [each for each in recent if each.span and each.span.start - early < silence < each.span.end + late]

    def _ask(self, need: Need, action: Action, speech: tuple[Span, ...]) -> PolicyReply | None:
        """Sends the request, unless it is already open. Returns None until the reply has come."""
        asked, lines = self._asked, self._lines
        question = (need, action, speech, len(lines))
        if not asked or (asked.need, asked.action, asked.speech, len(asked.lines)) != question:
            self._asked = PolicyRequest(asked.number + 1 if asked else 0, need, action, speech, lines)
            self._reply = None
            self._orders.append(self._asked)
        return self._reply

    @property
    def _lines(self) -> tuple[PlayedStep, ...]:
        return tuple(played for played in spoken_steps(self.steps) if played.span and played.action.takes_turn)

    @property
    def _agents_turn(self) -> tuple[Span, ...]:
        """All that it has said since our last line, less its murmurs under that line and what the line cut off."""
        line = self._last_line
        if not self._phrases or self._phrases[-1].end <= line.end:
            return ()
        was_a_cue = any(isinstance(played.action, CueAction) for played in self._lines[-1:])
        earliest = max(line.start, line.end - self._samples(EARLY_REPLY_MS)) if was_a_cue else line.start
        return tuple(p.span for p in self._phrases if p.start >= earliest or p.end > line.end)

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
        lines = (played.span for played in reversed(self.steps) if played.span and played.action.takes_turn)
        return next(lines, Span(0, 0))

    @property
    def _last_step_end(self) -> Samples:
        span = self.steps[-1].span if self.steps else None
        return span.end if span else 0

    @property
    def _agent_is_speaking(self) -> bool:
        return bool(self._phrases) and self._phrases[-1].end == STILL_GOING

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._script.rate)
