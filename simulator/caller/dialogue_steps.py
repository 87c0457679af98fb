"""Steps that go by the agent's words. The caller asks what was said at every phrase, and never waits on the tick."""

from dataclasses import replace
from typing import cast

from simulator.audio.samples import Samples, Span
from simulator.caller.questions import PolicyReply
from simulator.caller.script import Script
from simulator.caller.turn_taking import STILL_GOING, TurnTaking, Waiting
from simulator.languages.punctuation import ends_in_a_question_mark
from simulator.tape.actions import Action, CueAction, DialogueAction
from simulator.tape.tape import Decision, PlayedStep, Spotted

_LIKELY_OVER_MS = 700  # a model is paid for each line, so it is not asked at every breath
_ASK_FOR_A_WORD_EVERY_MS = 200
_LOOK_BACK_FOR_A_WORD_MS, _MOST_FOR_A_WORD_MS = 2500, 7000
_NOT_YET_HEARD_MS = 60

_Closing = tuple[Decision, str | None]  # how a dialogue ended, and the words that it ended on


class DialogueSteps(TurnTaking):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._thinking: list[Span] = []

    def thinking_until(self, end: Samples) -> list[Span]:
        return [Span(each.start, min(each.end, end)) for each in self._thinking if each.start < end]

    def _converse(self, action: DialogueAction) -> Waiting[bool]:
        """Returns whether the agent has reached `until`."""
        turns = self._take_turns(action)
        tool = action.until.wants("tool")
        decision, heard = yield from (self._until_it_calls(tool, turns) if tool else turns)
        self.steps.append(PlayedStep(action, self._now, Span(self._now, self._now), heard=heard, decision=decision))
        self._turn_opener = None
        return decision == "met"

    def _take_turns(self, action: DialogueAction) -> Waiting[_Closing]:
        yield from self._await_reply()  # only a dialogue that waits for a tool begins before it
        opens = bool(action.goal) and not self._lines  # it needs no greeting to begin
        if not (opens or self._agents_turn or self._unanswered_in_a_row):
            yield from self._await_speech(self._now, action.timeout)
        asking: Action = action
        turns_left = action.max_turns
        while opens or self._agents_turn:
            reply, due = yield from self._hear_out(action, asking)
            if reply.line is None:
                if reply.is_met or reply.has_more_to_come:
                    return "met" if reply.is_met else "stalled", reply.heard
                return "unmatched" if turns_left else "out_of_turns", reply.heard
            yield from self._perform(PlayedStep(reply.line, due, None, heard=reply.heard))
            yield from self._await_reply()
            asking, opens, turns_left = reply.line, False, turns_left - 1
        return "silence", None

    def _until_it_calls(self, tool: str, turns: Waiting[_Closing]) -> Waiting[_Closing]:
        """Breaks the dialogue off as the tool call starts, so that a cue can count from that."""
        since = self._last_line.start
        while not any(each.name == tool and (each.start >= since or not since) for each in self._tools.values()):
            try:
                yield next(turns)
            except StopIteration as end:
                return cast(_Closing, end.value)
        self._stop_thinking()
        yield from self._sleep_until(self._own_end or 0)
        self._asked, self._reply = self._asked and replace(self._asked, speech=()), None  # its turn is still open
        if self._lines and self._lines[-1].action.expects_reply and not self._agents_turn:
            self._awaiting_reply = self._lines[-1]
        return "met", None

    def _hear_out(self, action: DialogueAction, asking: Action) -> Waiting[tuple[PolicyReply, Samples]]:
        """What to do about the agent's turn, and when that was due. `asking` is the line that it replies to."""
        began = self._now
        while True:
            if self._agent_is_speaking:
                self._stop_thinking()
                yield STILL_GOING
                continue
            speech = self._agents_turn
            silent_since = speech[-1].end if speech else self._last_line.end
            due = max(self._turn_over_at(asking, self._script.reaction), began)
            likely_over = min(due, silent_since + self._samples(_LIKELY_OVER_MS)) if action.goal else 0
            if not self._has_come(likely_over):
                self._ask("words", action, speech)
                yield likely_over
                continue
            reply = self._ask("line", action, speech)
            if not self._has_come(due):
                yield due
                continue
            if reply is None:
                if not self._is_thinking:
                    self._thinking.append(Span(due, STILL_GOING))
                yield STILL_GOING
                continue
            self._stop_thinking()
            was_asked = _is_a_question(reply)  # with hints, the recogniser may leave out punctuation
            if not (reply.line or reply.is_met or reply.has_more_to_come):
                second = yield from self._last_try(action, speech, due)
                if second is None:
                    continue
                reply = second
            awaits_an_act = action.until.ends_the_call or action.until.wants("tool")
            may_yet_act = awaits_an_act and not (was_asked or _is_a_question(reply))
            if reply.line or reply.is_met or not (reply.has_more_to_come or may_yet_act):
                return reply, due
            yield from self._await_speech(silent_since + 1, asking.timeout)
            if self._agents_turn == speech:
                return reply, due

    def _last_try(self, action: Action, speech: tuple[Span, ...], due: Samples) -> Waiting[PolicyReply | None]:
        """None if the agent goes on meanwhile. The time counts as ours only if there was an answer to be found."""
        while self._agents_turn == speech:
            if reply := self._ask("last try", action, speech):
                if reply.line:
                    self._thinking.append(Span(due, self._now))
                return reply
            yield STILL_GOING
        return None

    def _await_word(self, action: CueAction, turn_start: Samples) -> Waiting[PlayedStep]:
        """Asks again and again while the agent speaks, each time about its last few seconds."""
        since = max([turn_start, *(played.spotted.word.end for played in self.steps if played.spotted)])
        searched_until = since
        while True:
            next_ask = self._now + self._samples(_ASK_FOR_A_WORD_EVERY_MS)
            if new := next((phrase for phrase in self._phrases if phrase.end > searched_until), None):
                start = max(since, max(new.start, searched_until) - self._samples(_LOOK_BACK_FOR_A_WORD_MS))
                end = min(self._now - self._samples(_NOT_YET_HEARD_MS), start + self._samples(_MOST_FOR_A_WORD_MS))
                clipped = (Span(max(phrase.start, start), min(phrase.end, end)) for phrase in self._phrases)
                speech, reply = tuple(span for span in clipped if span.length > 0), None
                while speech and (reply := self._ask("word", action, speech)) is None:
                    yield STILL_GOING
                if reply and reply.word:
                    return PlayedStep(action, None, None, heard=reply.heard, spotted=Spotted(reply.word, self._now))
                searched_until = end
            elif self._has_come(self._turn_over_at(action)):
                return PlayedStep(action, None, None, heard="")
            yield from self._sleep_until(next_ask)

    def _stop_thinking(self) -> None:
        if self._is_thinking:
            start = self._thinking.pop().start
            end = self._phrases[-1].start if self._agent_is_speaking else self._now
            self._thinking += [Span(start, end)] * (end > start)

    @property
    def _is_thinking(self) -> bool:
        return bool(self._thinking) and self._thinking[-1].end == STILL_GOING


def _is_a_question(reply: PolicyReply) -> bool:
    return ends_in_a_question_mark(reply.heard)
