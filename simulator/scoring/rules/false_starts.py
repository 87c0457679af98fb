"""Replies that began in a caller's thinking pause and were given up. They are short, but are not backchannels."""

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples
from simulator.audio.timeline import MURMUR_MS, SpeechTimeline
from simulator.languages import language_for
from simulator.scoring.vocabulary import begins_a_reply
from simulator.tape.actions import SayAction
from simulator.tape.tape import Tape

_REACTS_FROM_MS = 100
_SAME_MOMENT_MS = 150
_LONGEST_HUM_MS = 700


def false_starts(tape: Tape, timeline: SpeechTimeline) -> frozenset[Samples]:
    """The start of each such reply. One that was plainly cut is known without this."""

    def was_given_up(phrase: Phrase, went_on: Samples) -> bool:
        if any(abs(at - phrase.end) < timeline.samples(_SAME_MOMENT_MS) for at in tape.discards):
            return True
        if phrase.end < went_on + timeline.samples(_REACTS_FROM_MS):
            return False
        if phrase.text and language_for(tape.language).backchannels:
            return begins_a_reply(phrase.text, tape.language)
        return phrase.ending == "abrupt" and phrase.length > timeline.samples(_LONGEST_HUM_MS)

    phrases = begun_in_pauses(tape, timeline)
    return frozenset(phrase.start for phrase, went_on in phrases if was_given_up(phrase, went_on))


def begun_in_pauses(tape: Tape, timeline: SpeechTimeline) -> list[tuple[Phrase, Samples]]:
    """Short phrases, each with the moment at which the caller went on."""
    lines = (played for played in tape.spoken if isinstance(played.action, SayAction))
    pauses = (pause.shifted(played.line.start) for played in lines for pause in played.action.pauses)
    return [
        (phrase, pause.end)
        for pause in pauses
        for phrase in timeline.beginning_in(pause.start, pause.end + timeline.samples(_SAME_MOMENT_MS))
        if phrase.length < timeline.samples(MURMUR_MS)
    ]
