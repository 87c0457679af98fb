"""Which of a call's lines went unanswered, were cut off, or were misheard."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simulator.runs.groups.records import GroupMeasure
from simulator.runs.results.result import CallResult
from simulator.scoring.metrics.hearing import asked_again, heard_word_error, numbers_in, read_back_wrong
from simulator.scoring.metrics.replies import answered, caller_cut_off
from simulator.spec.secrets import MASK

MOST_WORD_ERROR = 0.2  # of a line that counts as heard


class LineMark(NamedTuple):
    at_ms: float
    is_a_miss: bool
    is_assumed: bool = False  # to have been heard, since the agent did not ask for it again


def marks_by_call(calls: Sequence[CallResult], measure: GroupMeasure) -> dict[str, list[LineMark]]:
    """A line with no evidence has no mark."""
    measured = [call for call in calls if call.counted]
    if measure == "answered":
        return {
            call.id: [LineMark(at, not each) for at, each in _sure(call, answered.name).items()] for call in measured
        }
    if measure == "cut_off":
        found = {call.id: _sure(call, caller_cut_off.name) for call in measured}
        return {call: [LineMark(at, bool(each)) for at, each in own.items()] for call, own in found.items()}
    # That an agent did not ask again says something only of one that is known to, and that has no transcript.
    has_transcripts = any(_sure(call, heard_word_error.name) for call in measured)
    asks = not has_transcripts and any(any(_sure(call, asked_again.name).values()) for call in measured)
    return {call.id: sorted(_mishearings(call, asks=asks)) for call in measured}


def _mishearings(call: CallResult, *, asks: bool) -> Iterator[LineMark]:
    errors, again, wrong = (_sure(call, each.name) for each in (heard_word_error, asked_again, read_back_wrong))
    for at in errors.keys() | again.keys() | wrong.keys():
        if at in errors:
            yield LineMark(at, errors[at] > MOST_WORD_ERROR or _has_lost_a_number(call, at))
        elif again.get(at) or at in wrong:
            yield LineMark(at, bool(again.get(at) or wrong[at]))
        elif asks:
            yield LineMark(at, is_a_miss=False, is_assumed=True)


def _has_lost_a_number(call: CallResult, at_ms: float) -> bool:
    """One wrong digit is a small word error, and the wrong account."""
    line = next((each for each in call.events if each.start_ms == at_ms and each.agent_heard is not None), None)
    if not (line and line.agent_heard) or MASK in line.text + line.agent_heard:
        return False
    said, heard = (numbers_in(each, call.language or "en") for each in (line.text, line.agent_heard))
    return any(number not in "".join(heard) for number in said if len(number) > 2)


def _sure(call: CallResult, metric: str) -> dict[float, float]:
    """By time, without those that were too close to tell."""
    own = (each for each in call.samples if each.metric == metric and each.uncertainty_ms is None)
    return {each.at_ms: each.value for each in own if each.value is not None}
