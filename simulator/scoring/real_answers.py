"""Finds where a reply gets past its filler, and says when the words leave that open."""

from collections.abc import Sequence

from more_itertools import split_when

from simulator.audio.phrase import Phrase, span_over, text_of
from simulator.audio.timeline import BREATH_MS, SpeechTimeline
from simulator.languages import language_for
from simulator.scoring.rules.intelligibility import sureness
from simulator.scoring.stock_phrases import STOCK_PHRASE_MS
from simulator.scoring.vocabulary import is_filler, promises_more
from simulator.tape.actions import IDLE_MS

_GARBLED = 0.6  # the mean chance of Whisper's words


def breaths_of_substance(reply: Sequence[Phrase], timeline: SpeechTimeline) -> list[list[Phrase]]:
    """Each stretch of speech, from its first phrase that is no filler. A short pause may split filler in two."""
    found = []
    for breath in split_when(reply, lambda one, next_: next_.start - one.end >= timeline.samples(BREATH_MS)):
        meant = (at for at, each in enumerate(breath) if each.text and not is_filler(each.text, timeline.language))
        if (first := next(meant, None)) is not None and not is_filler(text_of(breath), timeline.language):
            found.append(breath[first:])
    return found


def may_be_no_answer(breath: Sequence[Phrase], reply: Sequence[Phrase], timeline: SpeechTimeline) -> bool:
    """It is short, and may be filler that was misspelled, or an idle prompt for which there is no rule."""
    own, span = language_for(timeline.language), span_over(breath)
    if span.length >= timeline.samples(STOCK_PHRASE_MS):
        return False
    silence = min((span.start - each.end for each in reply if each.start < span.start), default=0)
    if silence >= timeline.samples(IDLE_MS) and not own.stock_phrases:
        return True
    is_garbled = any(each.chances for each in breath) and sureness(breath) < _GARBLED
    return own.matching.ignores_spaces and (is_garbled or promises_more(text_of(breath), own.code))
