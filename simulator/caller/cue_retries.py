"""Whether a cue with a `retry` needs another try in this call. It is only a guess: scoring decides."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.audio.samples import Samples, samples_in
from simulator.audio.timeline import BREATH_MS, SpeechTimeline
from simulator.spec.scenario.steps import IN_SILENCE, MIN_CUE_DELAY_MS
from simulator.tape.actions import Action, CueAction
from simulator.tape.tape import PlayedStep

_SAME_DELAY_MS = 200
_STEP_MS = 600  # far enough to fall on other words


class LiveTry(NamedTuple):
    has_landed: bool
    was_cut: bool = False
    fell_silent_after: Samples | None = None


def what_followed(action: CueAction, played: PlayedStep[Action], timeline: SpeechTimeline) -> LiveTry:
    cue, breath = played.span, timeline.samples(BREATH_MS)
    if cue is None or played.due_uncertainty is None:
        return LiveTry(has_landed=False)
    later = [phrase for phrase in timeline.phrases if phrase.end > cue.start]
    if action.tool:  # it is there for the tool, whatever the voice does
        return LiveTry(has_landed=True)
    if action.anchor in IN_SILENCE:
        must_go_on = action.anchor == "agent_pause" and not action.takes_turn
        if timeline.phrase_at(cue.start) or (must_go_on and not later):
            return LiveTry(has_landed=False)
        if not (action.takes_turn and later and later[0].start < cue.end - breath):
            return LiveTry(has_landed=True)
    elif not later or later[0].start > cue.start + min(cue.length, 2 * breath):
        return LiveTry(has_landed=False)
    for phrase in (each for each in later if each.end <= cue.start + action.window):
        following = timeline.phrase_after(phrase.end)
        goes_on_by = max(phrase.end + breath, cue.end if action.takes_turn else 0)
        if phrase.ending == "cut" or not following or following.start > goes_on_by:
            return LiveTry(True, phrase.ending == "cut", phrase.end - cue.start)
    return LiveTry(has_landed=True)


def has_settled(tries: Sequence[LiveTry], usual_stop: Samples, rate: int) -> bool:
    """`usual_stop` is 0 if no other call has measured one."""
    last, known = tries[-1], filter(None, [usual_stop, *(each.fell_silent_after for each in tries[:-1])])
    if not last.has_landed or last.was_cut or last.fell_silent_after is None:
        return last.has_landed
    return any(abs(last.fell_silent_after - each) < samples_in(_SAME_DELAY_MS, rate) for each in known)


def next_move(action: CueAction, moved: Samples, tries: Sequence[LiveTry], rate: int) -> Samples:
    """Where to move the cue. A silence after the same delay at another point shows a reaction. Earlier lands best."""
    if action.anchor != "onset":
        return 0
    landed, step = sum(each.has_landed for each in tries), samples_in(_STEP_MS, rate)
    moves = [0, *(sign * step * count for count in range(1, landed + 1) for sign in (-1, 1))]
    earliest = samples_in(MIN_CUE_DELAY_MS, rate)
    return [move for move in moves if not move or action.after + moved + move >= earliest][landed]
