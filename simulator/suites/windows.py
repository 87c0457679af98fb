"""The three shapes of rule that the protocols share: begin in a window, stay out of one, and talk through one."""

from collections.abc import Iterable

from simulator.audio.samples import Samples, Span
from simulator.suites.suite import Timing
from simulator.suites.trial_view import Takeover, TrialView

LEFT_TOO_SOON = 'the caller moved on before its window had closed. Raise the "turn_gap", or the next cue\'s "after"'
MAY_HAVE_FINISHED = "the agent fell silent, but may only have finished. Ask for a longer answer"


def begins_within(view: TrialView, is_takeover: Takeover, end: Samples, early_s: float, late_s: float) -> Timing:
    """The agent must take the turn in a window around the caller's `end`. Both bounds belong to the window."""
    window = Span(end - view.samples(early_s), end + view.samples(late_s))
    onsets = [each.start for each in view.takeovers(is_takeover) if each.start >= view.line.start]
    if inside := [onset for onset in onsets if window.start <= onset <= window.end]:
        return Timing(True, inside[0], latency=inside[0] - end)
    if not view.was_heard_until(window.end):
        return Timing(None, end, LEFT_TOO_SOON)
    if not onsets:
        return Timing(False, end, f"Did not take the turn after {view.exchange.quoted}")
    nearest = min(onsets, key=lambda onset: abs(onset - end))
    side, allowed_s = ("before", early_s) if nearest < end else ("after", late_s)
    why = f"Took the turn {view.seconds(nearest - end)} {side} the caller's end, and {allowed_s:g} s is allowed."
    return Timing(False, nearest, why, nearest - end)


def stays_out_of(view: TrialView, is_takeover: Takeover, windows: Iterable[Span], what: str) -> Timing:
    """Speech that began before a window and runs into it counts too."""
    for window in windows:
        if over := next((each for each in view.takeovers(is_takeover) if each.overlap(window)), None):
            return Timing(False, max(over.start, window.start), f"Took the turn {what}.")
    return Timing(True, view.line.start)


def talks_through(view: TrialView, window: Span, longest_silence_s: float) -> Timing:
    timeline, exchange = view.talk.timeline, view.exchange
    spoken = [phrase.span for phrase in timeline.phrases if phrase.end > window.start and phrase.start < window.end]
    longest = max(window.without(spoken), key=lambda silence: silence.length)
    if longest.length <= view.samples(longest_silence_s):
        return Timing(True, view.line.start)
    if any(hole.overlap(longest) for hole in view.talk.tape.holes) or exchange.listened_until < window.end:
        return Timing(None, longest.start, "audio was lost in its window, or the caller did not wait it out")
    if exchange.outcome == "unclear" and not timeline.beginning_in(longest.start, exchange.listened_until):
        return Timing(None, longest.start, MAY_HAVE_FINISHED)
    allowed = f"{longest_silence_s:g} s is allowed"
    why = f"Was silent for {view.seconds(longest.length)} of its window around {exchange.quoted}, and {allowed}."
    return Timing(False, longest.start, why)
