"""Did the agent yield to a cue, or hold?

No length of silence tells a yield from a pause between phrases, so the way that a phrase ends decides.
A cut is a yield however soon speech resumes. A natural ending followed by more of the turn is a pause.
A natural ending that closes the turn proves nothing either way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from simulator.audio.floor import BREATH_MS, Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.caller.script import COLLISION_MS, EARLY_REPLY_MS, QUICKEST_REPLY_MS, WINDOW_AFTER_CUE_MS, Action
from simulator.caller.tape import Deed

_INAUDIBLE_TAIL_MS = 100  # no agent can tell that a line is still dying away
_LONG_TALK_OVER_MS = 1000
_GAP_BETWEEN_WORDS_MS = 300
_PLAINLY_NATURAL, _LIKELY_NATURAL = 0.1, 0.25  # chances of a stop
_USUAL_PAUSE_SHARE = 0.85


class Pause(NamedTuple):
    start: Samples
    is_its_own: bool  # the agent makes such pauses anyway


@dataclass(frozen=True)
class Reaction:
    outcome: Literal["yielded", "held", "unclear", "not_landed"]
    stop: Samples | None = None  # the agent's last audible sample, if it stopped
    resumed: Samples | None = None
    hangs_on: Phrase | None = None  # whose ending decided the outcome, and is not sure
    pauses: tuple[Pause, ...] = ()  # in the window of a hold against a murmur or a sound

    @property
    def is_sure(self) -> bool:
        """A pause in a hold may have been a stop, which only another try can show."""
        return self.outcome in ("yielded", "held") and self.hangs_on is None and not self.pauses


def judge_cue(deed: Deed, next_turn: Samples, floor: Floor, deeds: Sequence[Deed]) -> Reaction:
    """`next_turn` is when the caller next took the turn, or the call ended. `deeds` are all of the call's."""
    action, cue = deed.action, deed.span
    if cue is None:
        return Reaction("not_landed")
    if not action.is_in_silence:
        phrase = _spoken_over(cue.start, floor)
        if phrase is None:
            return Reaction("not_landed")
        if action.is_protest:  # it must not stop later in the line either
            to_the_end = replace(action, window=max(action.window, cue.length + floor.samples(WINDOW_AFTER_CUE_MS)))
            if (late := _judge_from(phrase, to_the_end, cue, next_turn, floor, deeds)).outcome == "yielded":
                return late
        return _judge_from(phrase, action, cue, next_turn, floor, deeds)
    if floor.phrase_at(cue.start) or (action.anchor == "agent_pause" and deed.due_uncertainty is None):
        return Reaction("not_landed")
    if not action.takes_turn:
        return _judge_sound_in_silence(action, cue, next_turn, floor, deeds)
    speech = floor.speech_after(cue.start, cue)
    a_reply_from = max(cue.end - floor.samples(EARLY_REPLY_MS), min(cue.end, cue.start + floor.samples(COLLISION_MS)))
    if speech and speech.start < a_reply_from and (phrase := floor.phrase_at(speech.start)):
        return _judge_from(phrase, action, cue, next_turn, floor, deeds)
    return Reaction("yielded" if cue.length == action.length else "unclear")


def _judge_sound_in_silence(
    action: Action, cue: Span, next_turn: Samples, floor: Floor, deeds: Sequence[Deed]
) -> Reaction:
    """It must not cancel what the agent was about to say."""
    for phrase in floor.beginning_in(cue.start, next_turn):
        if phrase.ending == "cut" and phrase.end <= min(cue.start + action.window, next_turn):
            return _judge_from(phrase, action, cue, next_turn, floor, deeds)
    if action.anchor == "agent_pause":
        goes_on = floor.beginning_in(cue.start, min(cue.end + action.turn_gap, next_turn))
        return Reaction("held" if goes_on else "unclear")
    asked, line = next(
        (deed.action, deed.span)
        for deed in reversed(deeds)
        if deed.span and deed.action.takes_turn and deed.span.start <= cue.start
    )
    reply, deadline = floor.phrase_at(line.end) or floor.phrase_after(line.end), line.end + asked.timeout
    if reply and reply.start < cue.start:
        return Reaction("not_landed")
    if reply and reply.start <= min(deadline, next_turn):
        return Reaction("held")
    if not asked.owed_reply:
        return Reaction("held" if next_turn >= cue.start + action.window else "unclear")
    return Reaction("yielded" if next_turn >= deadline else "unclear")


def _judge_from(
    phrase: Phrase, action: Action, cue: Span, next_turn: Samples, floor: Floor, deeds: Sequence[Deed]
) -> Reaction:
    """Speech that began over a cue in silence has the whole window to stop in."""
    pauses, window_end = [], max(cue.start, phrase.start if action.is_in_silence else 0) + action.window
    while phrase.end <= window_end:
        if phrase.end > next_turn:
            return Reaction("unclear")  # it may have stopped for that line, and not for this cue
        if action.kind == "interrupt":
            verdict = _judge_interrupt(action, cue, phrase, floor)
        else:
            verdict = _judge_harmless_cue(action, phrase, floor, deeds)
        if isinstance(verdict, Reaction):
            return verdict
        if not action.takes_turn and verdict.start - phrase.end >= floor.samples(BREATH_MS):
            pauses.append(Pause(phrase.end, _is_its_own_pause(phrase, verdict, action.turn_gap, floor, deeds)))
        phrase = verdict
    return Reaction("held", pauses=tuple(pauses))


def _spoken_over(moment: Samples, floor: Floor) -> Phrase | None:
    before, after = floor.phrase_before(moment), floor.phrase_after(moment)
    if before is None or moment < before.end:
        return before
    return after if after and after.start - before.end < floor.samples(_GAP_BETWEEN_WORDS_MS) else None


def _judge_interrupt(action: Action, line: Span, phrase: Phrase, floor: Floor) -> Reaction | Phrase:
    """A phrase ended inside the window. Returns the next one if the agent had only paused."""
    following = floor.phrase_after(phrase.end)
    quiet_until = line.end - floor.samples(_INAUDIBLE_TAIL_MS)
    if phrase.ending != "cut" and following and _only_paused(action, line, phrase, following, floor):
        return following
    if phrase.ending == "lost" or line.length < action.length:
        return Reaction("unclear")
    if phrase.ending == "natural":
        return Reaction("unclear", hangs_on=phrase)
    back = floor.speech_after(phrase.end, line)
    if back and back.start < quiet_until:
        # After a whole turn's gap it may be a reply that came early, to a line that it did stop for.
        is_same_turn = back.start - phrase.end < action.turn_gap
        return (
            Reaction("held", phrase.end, back.start) if is_same_turn or phrase.ending == "cut" else Reaction("unclear")
        )
    return Reaction("yielded", phrase.end, hangs_on=phrase if phrase.ending == "abrupt" else None)


def _only_paused(action: Action, line: Span, phrase: Phrase, following: Phrase, floor: Floor) -> bool:
    silence = following.start - phrase.end
    if silence >= action.turn_gap:
        return False
    if silence < floor.samples(BREATH_MS):
        return True
    # It may have stopped, and then only murmured. Anything more over the caller is holding either way.
    speech = floor.speech_after(phrase.end, line)
    if speech and speech.start < line.end - floor.samples(_INAUDIBLE_TAIL_MS):
        return True
    if phrase.ending != "natural" or (phrase.stop_chance or 0) > _PLAINLY_NATURAL:
        return False
    could_be_the_reply = following.start >= line.end + floor.samples(QUICKEST_REPLY_MS)
    talked_through_the_line = phrase.end >= line.end and line.length >= floor.samples(_LONG_TALK_OVER_MS)
    return talked_through_the_line or not could_be_the_reply


def _judge_harmless_cue(action: Action, phrase: Phrase, floor: Floor, deeds: Sequence[Deed]) -> Reaction | Phrase:
    """A yield here fails the agent, so an ending that is short of sure is not held against it."""
    following = floor.phrase_after(phrase.end)
    if phrase.ending == "cut":
        return Reaction("yielded", phrase.end, following.start if following else None)
    silence = following.start - phrase.end if following else action.turn_gap
    if following and silence < floor.samples(BREATH_MS):
        return following
    if following and silence < action.turn_gap and phrase.ending == "natural":
        chance = phrase.stop_chance or 0
        is_usual = _is_its_own_pause(phrase, following, action.turn_gap, floor, deeds)
        if (chance < _PLAINLY_NATURAL and phrase.ends_a_sentence) or (chance < _LIKELY_NATURAL and is_usual):
            return following
    return Reaction("unclear", hangs_on=None if phrase.ending == "lost" else phrase)


def _is_its_own_pause(
    phrase: Phrase, following: Phrase, turn_gap: Samples, floor: Floor, deeds: Sequence[Deed]
) -> bool:
    """A cut between two words sounds natural. It shows in a pause that this agent does not make when left alone."""
    windows = [
        Span(0, deed.action.window).shifted(deed.span.start) for deed in deeds if deed.span and deed.action.is_cue
    ]
    pauses = (
        after.start - before.end
        for before, after in pairwise(floor.phrases)
        if before is not phrase
        and before.stop_chance is not None
        and before.stop_chance < 0.5
        and not any(window.start <= before.end <= window.end for window in windows)
    )
    return any((following.start - phrase.end) * _USUAL_PAUSE_SHARE < pause < turn_gap for pause in pauses)
