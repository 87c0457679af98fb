"""Replies that began in a caller's thinking pause and were given up. They are as short as a murmur, and are none."""

from simulator.audio.floor import MURMUR_MS, Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples
from simulator.caller.tape import Tape
from simulator.scoring.vocabulary import begins_a_reply

_REACTS_FROM_MS = 100
_SAME_MOMENT_MS = 150
_LONGEST_HUM_MS = 700


def false_starts(tape: Tape, floor: Floor) -> frozenset[Samples]:
    """By the start of each. One that was plainly cut needs no more than that."""

    def was_given_up(phrase: Phrase, went_on: Samples) -> bool:
        if any(abs(at - phrase.end) < floor.samples(_SAME_MOMENT_MS) for at in tape.discards):
            return True
        if phrase.end < went_on + floor.samples(_REACTS_FROM_MS):
            return False
        if phrase.text and tape.language in ("en", None):
            return begins_a_reply(phrase.text)
        return phrase.ending == "abrupt" and phrase.length > floor.samples(_LONGEST_HUM_MS)

    return frozenset(phrase.start for phrase, went_on in begun_in_pauses(tape, floor) if was_given_up(phrase, went_on))


def begun_in_pauses(tape: Tape, floor: Floor) -> list[tuple[Phrase, Samples]]:
    """Short phrases, each with the moment at which the caller went on."""
    lines = (deed for deed in tape.deeds if deed.action.kind == "say")
    pauses = (pause.shifted(deed.span.start) for deed in lines if deed.span for pause in deed.action.pauses)
    return [
        (phrase, pause.end)
        for pause in pauses
        for phrase in floor.beginning_in(pause.start, pause.end + floor.samples(_SAME_MOMENT_MS))
        if phrase.length < floor.samples(MURMUR_MS)
    ]
