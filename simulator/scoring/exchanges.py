"""Pairs each line or cue of the caller with what the agent did about it.

For a line, the agent's next speech is one of three things. It is a collision if both sides began at about the same
moment, which is nobody's fault. It is a takeover if it began in a thinking pause, or well before the line's end.
Otherwise it is the reply, if it came within the step's timeout. Backchannels during the line are passed over.
For a cue, `rules/cues/outcomes.py` gives the reaction, and an interrupt then needs a reply as a line does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic

from typing_extensions import TypeVar

from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.scoring.records import Outcome
from simulator.scoring.rules.cues.outcomes import Reaction
from simulator.scoring.rules.cues.tolerances import LONGEST_PAUSE_MS, RESUMES_BY_MS
from simulator.tape.actions import COLLISION_MS, EARLY_REPLY_MS, CueAction, MachineAction, SayAction, SpokenAction
from simulator.tape.tape import PlayedStep, Tape, is_cue, spoken_steps

SpokenKind = TypeVar("SpokenKind", bound=SpokenAction, default=SpokenAction, covariant=True)
Judge = Callable[[PlayedStep[CueAction], Samples], Reaction]  # takes a cue, and the start of the next line


@dataclass(frozen=True)
class Exchange(Generic[SpokenKind]):
    """A line or a cue, and what the agent did about it."""

    played: PlayedStep[SpokenKind]
    listened_until: Samples  # when the caller next took the turn, or the call ended
    reaction: Reaction | None = None  # to a cue
    answered: bool | None = None  # None when the caller did not listen for long enough to know
    reply: Samples | None = None  # when the reply began
    takeover: Samples | None = None  # when the agent began to speak over the line
    collided: bool = False  # both sides began at once
    may_have_resumed: bool = False  # so the caller may have taken a pause for the end of its turn
    prompted: str | None = None  # the idle prompt that came in place of a reply
    may_be_a_prompt: bool = False  # the reply may be an idle prompt, such as "Are you there?"
    needs_a_control: bool = False  # only a test silence can tell this reply from an idle prompt
    signalled: Samples | None = None  # when the keys or the transfer came that were expected in place of words

    @property
    def action(self) -> SpokenKind:
        return self.played.action

    @property
    def span(self) -> Span | None:
        return self.played.span

    @property
    def line(self) -> Span:
        return self.played.line

    @property
    def is_whole(self) -> bool:
        """It was played, and the end of the call did not cut it short."""
        return self.span is not None and self.span.length == self.action.length

    @property
    def stop(self) -> Samples | None:
        """The agent's last audible sample, if it stopped for this cue."""
        return self.reaction.stop if self.reaction else None

    @property
    def is_in_silence(self) -> bool:
        """Of a cue."""
        return bool(self.reaction and self.reaction.in_silence)

    @property
    def has_hit_its_tool(self) -> bool:
        """A cue from a tool call has then done its job, even if it is unclear whether the voice stopped for it."""
        return self.played.tool_start is not None and self.span is not None and self.outcome != "not_landed"

    @property
    def spoken_parts(self) -> list[Span]:
        line = self.line
        pauses = (pause.shifted(line.start) for pause in self.action.pauses)
        return line.without(Span(min(start, line.end), min(end, line.end)) for start, end in pauses)

    def is_in_a_pause(self, moment: Samples) -> bool:
        return any(pause.start <= moment - self.line.start < pause.end for pause in self.action.pauses)

    @property
    def quoted(self) -> str:
        return f'"{self.action.text}"' if self.action.text else "the caller's words"

    @property
    def outcome(self) -> Outcome | None:
        if self.reaction:
            return self.reaction.outcome
        return None if self.answered is None or self.may_be_a_prompt else "answered" if self.answered else "unanswered"

    @property
    def is_measured_cue(self) -> bool:
        cue = self.action
        return isinstance(cue, CueAction) and not cue.kind_is_a_guess and self.outcome in ("yielded", "held")

    @property
    def judges_reply(self) -> bool:
        return self.action.expects_reply and self.answered is not None and not self.collided

    @property
    def parts_turns(self) -> bool:
        """Whether what the agent says afterwards is a new turn."""
        if isinstance(self.action, CueAction):
            return self.action.takes_turn and self.outcome != "held"
        return not self.collided


def exchanges_of(tape: Tape, timeline: SpeechTimeline, judge: Judge, greeted_over: Samples | None) -> list[Exchange]:
    """`greeted_over` is the start of the caller's first line, if the agent's greeting came only after that."""
    exchanges, next_turn = [], tape.length
    for played in reversed(spoken_steps(tape.steps)):
        reaction = judge(played, next_turn) if is_cue(played) else None
        exchange = Exchange(played, next_turn, reaction)
        is_greeted_over = played.span is not None and played.span.start == greeted_over
        exchanges.append(replace(exchange, collided=True) if is_greeted_over else _exchange(exchange, tape, timeline))
        if played.span and played.action.takes_turn:
            next_turn = played.span.start
    return exchanges[::-1]


def _exchange(exchange: Exchange, tape: Tape, timeline: SpeechTimeline) -> Exchange:
    action, line = exchange.action, exchange.span
    if line is None or not action.takes_turn or not exchange.is_whole or exchange.outcome == "held":
        return exchange
    if isinstance(action, MachineAction):
        return _after_a_recording(exchange, tape, timeline) if action.expects_reply else exchange
    if exchange.stop is not None:
        return _with_reply(exchange, timeline.speech_after(exchange.stop, line), tape)
    if exchange.is_in_silence and exchange.outcome == "yielded":
        return _with_reply(exchange, timeline.speech_after(line.start, line), tape)
    later = timeline.phrase_at(line.end) or timeline.phrase_after(line.end)
    if exchange.reaction:  # whether it yielded is not known, but it must reply either way
        later = timeline.phrase_after(line.end) if later and later.start < line.start else later
        return replace(_with_reply(exchange, later.span if later else None, tape), reply=None)
    first = timeline.speech_after(line.start, line)
    # With `greeting: none` we speak into the greeting on purpose.
    into_greeting = tape.greeting == "none" and action.step == 0 and tape.is_simulated
    chance_until = line.end if into_greeting else min(line.start + timeline.samples(COLLISION_MS), line.end)
    collided = replace(exchange, collided=True, answered=bool(later and later.start < exchange.listened_until))
    if timeline.phrase_at(line.start) or (first and _turn_began(first, action, line, timeline) < chance_until):
        return collided
    if first and (exchange.is_in_a_pause(first.start) or first.start < line.end - timeline.samples(EARLY_REPLY_MS)):
        if _may_go_on_with_its_turn(first.start, action, line, timeline):
            return replace(collided, may_have_resumed=True)
        return replace(exchange, answered=True, takeover=first.start)
    return _with_reply(exchange, first, tape)


def _after_a_recording(exchange: Exchange, tape: Tape, timeline: SpeechTimeline) -> Exchange:
    """A machine hears only what is said once it has finished, whenever that speech began."""
    end = exchange.line.end
    speech = timeline.phrase_at(end) or timeline.phrase_after(end)
    if speech and speech.start < end - timeline.samples(EARLY_REPLY_MS):
        return replace(exchange, answered=True)
    return _with_reply(exchange, speech.span if speech else None, tape)


def with_signal(exchange: Exchange, tape: Tape, keys: Sequence[Press]) -> Exchange:
    """Keys, a transfer or a hang-up count as the reply, where the scenario expects them."""
    action, line = exchange.action, exchange.span
    if line is None or exchange.answered or not action.expects_reply or not exchange.is_whole:
        return exchange
    moments = [key.span.start for key in keys] if "dtmf" in action.other_replies else []
    moments += [tape.length] if "transfer" in action.other_replies and tape.ending.reason == "transferred" else []
    moments += [tape.length] if "hangup" in action.other_replies and tape.ending.reason == "agent_hung_up" else []
    deadline = min(line.end + action.timeout, exchange.listened_until)
    if in_time := [moment for moment in moments if line.start < moment <= deadline]:
        return replace(exchange, answered=True, signalled=in_time[0])
    return exchange


def _turn_began(speech: Span, action: SpokenAction, line: Span, timeline: SpeechTimeline) -> Samples:
    """What looks like a murmur may be the first word of a turn that goes on over the line: "Hello, ... this is"."""
    opening = timeline.phrase_after(line.start)
    goes_on = opening and speech.start < line.end and speech.start - opening.end < action.turn_gap
    return opening.start if opening and goes_on else speech.start


def _may_go_on_with_its_turn(start: Samples, action: SpokenAction, line: Span, timeline: SpeechTimeline) -> bool:
    """Whether it may be resuming after a pause that the caller took for the end of its turn, too soon to give way."""
    before, into_the_line = timeline.phrase_before(line.start), start - line.start
    is_soon = into_the_line < min([timeline.samples(RESUMES_BY_MS), *(pause.start for pause in action.pauses)])
    return bool(action.gap_is_auto and is_soon and before and start - before.end < timeline.samples(LONGEST_PAUSE_MS))


def _with_reply(exchange: Exchange, speech: Span | None, tape: Tape) -> Exchange:
    deadline, listened_until = exchange.line.end + exchange.action.timeout, exchange.listened_until
    if speech and speech.start <= min(deadline, listened_until):
        return replace(exchange, answered=True, reply=speech.start)
    if isinstance(line := exchange.action, SayAction) and line.is_optional and tape.agent_left_at(listened_until):
        return replace(exchange, answered=False) if listened_until >= deadline else exchange
    if listened_until >= deadline or tape.agent_left_at(listened_until) or not exchange.action.expects_reply:
        return replace(exchange, answered=False)
    return exchange
