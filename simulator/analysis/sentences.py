"""Where a cue's outcome hangs on a silence, asks Whisper whether the agent had finished its sentence."""

from simulator.audio.samples import Signal
from simulator.scoring.conversation import Conversation
from simulator.spec.errors import InputError
from simulator.speech.recognition import chance_of_a_full_stop

_CONTEXT_MS = 8000
_UNMARKED = ("zh", "ja", "th")  # Whisper often writes these with no full stops


def with_full_stops(talk: Conversation, audio: Signal) -> Conversation:
    found, floor, language = dict(talk.observed.full_stops), talk.floor, talk.tape.language
    for phrase in (each.reaction.hangs_on for each in talk.exchanges if each.reaction and language not in _UNMARKED):
        if phrase is None or phrase.end in found:
            continue
        since = max(talk.tries.turn_start(phrase), min(phrase.start, phrase.end - floor.samples(_CONTEXT_MS)))
        start = floor.beginning_in(since, phrase.end)[0].start
        try:
            chance = chance_of_a_full_stop(audio[start : phrase.end], phrase.start - start, floor.rate, language)
        except InputError:  # with no model, the other evidence has to do
            break
        if chance is not None:
            found[phrase.end] = round(chance, 3)
    return talk.having(full_stops=found) if found != talk.observed.full_stops else talk
