"""Did the agent yield to a cue, or hold?

No length of silence tells a yield from a pause between phrases, so the way that a phrase ends decides.
A cut is a yield however soon speech resumes. A natural ending followed by more of the turn is a pause.
A natural ending that closes the turn proves nothing either way.
"""

from dataclasses import dataclass
from typing import Literal

from simulator.audio.floor import BREATH_MS, Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.caller.script import Action

_INAUDIBLE_TAIL_MS = 100  # no agent can tell that a line is still dying away
_QUICKEST_REPLY_MS = 200
_LONG_TALK_OVER_MS = 1000


@dataclass(frozen=True)
class Reaction:
    outcome: Literal["yielded", "held", "unclear", "not_landed"]
    stop: Samples | None = None  # the agent's last audible sample, if it stopped
    resumed: Samples | None = None

    @property
    def is_measured(self) -> bool:
        return self.outcome in ("yielded", "held")


def judge_cue(action: Action, cue: Span | None, next_turn: Samples, floor: Floor) -> Reaction:
    """`next_turn` is when the caller next took the turn, or the call ended."""
    phrase = floor.phrase_at(cue.start) if cue else None
    if cue is None or phrase is None:
        return Reaction("not_landed")
    judge = _judge_interrupt if action.kind == "interrupt" else _judge_harmless_cue
    while phrase.end <= cue.start + action.window:
        if phrase.end > next_turn:
            return Reaction("unclear")  # it may have stopped for that line, and not for this cue
        verdict = judge(action, cue, phrase, floor)
        if isinstance(verdict, Reaction):
            return verdict
        phrase = verdict
    return Reaction("held")


def _judge_interrupt(action: Action, line: Span, phrase: Phrase, floor: Floor) -> Reaction | Phrase:
    """A phrase ended inside the window. Returns the next one if the agent had only paused."""
    following = floor.phrase_after(phrase.end)
    quiet_until = line.end - floor.samples(_INAUDIBLE_TAIL_MS)
    if phrase.ending != "cut" and following and _only_paused(action, line, phrase, following, floor):
        return following
    if phrase.ending in ("natural", "lost") or line.length < action.length:
        return Reaction("unclear")
    back = floor.speech_after(phrase.end, line)
    if back and back.start < quiet_until:
        return Reaction("held", phrase.end, back.start)
    return Reaction("yielded", phrase.end)


def _only_paused(action: Action, line: Span, phrase: Phrase, following: Phrase, floor: Floor) -> bool:
    silence = following.start - phrase.end
    if silence >= action.turn_gap:
        return False
    if silence < floor.samples(BREATH_MS):
        return True
    if phrase.ending == "abrupt":
        # It may have stopped, and then only murmured. Anything more over the caller is holding either way.
        speech = floor.speech_after(phrase.end, line)
        return bool(speech and speech.start < line.end - floor.samples(_INAUDIBLE_TAIL_MS))
    could_be_the_reply = following.start >= line.end + floor.samples(_QUICKEST_REPLY_MS)
    talked_through_the_line = phrase.end >= line.end and line.length >= floor.samples(_LONG_TALK_OVER_MS)
    return talked_through_the_line or not could_be_the_reply


def _judge_harmless_cue(action: Action, cue: Span, phrase: Phrase, floor: Floor) -> Reaction | Phrase:
    following = floor.phrase_after(phrase.end)
    if phrase.ending == "cut":
        return Reaction("yielded", phrase.end, following.start if following else None)
    # A yield here fails the agent, so an ending that is only abrupt is not held against it.
    longest_pause = action.turn_gap if phrase.ending == "natural" else floor.samples(BREATH_MS)
    return following if following and following.start - phrase.end < longest_pause else Reaction("unclear")
