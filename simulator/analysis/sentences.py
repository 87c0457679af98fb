"""Where a cue's outcome or a fault depends on a silence, asks Whisper whether the agent had finished its sentence."""

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal
from simulator.languages import language_for
from simulator.scoring.conversation import Conversation
from simulator.scoring.rules.unprompted_stops import has_died_at, last_words_of_a_reply, unprovoked_cuts
from simulator.scoring.vocabulary import is_unfinished
from simulator.spec.errors import InputError
from simulator.speech.hearing import chance_of_a_full_stop

_CONTEXT_MS = 8000
_MOST_CUTS = 5  # an agent with more has shown the fault


def _in_question(talk: Conversation) -> list[Phrase]:
    phrases = [each.reaction.hangs_on for each in talk.exchanges if each.reaction and each.reaction.hangs_on]
    phrases += unprovoked_cuts(talk)[:_MOST_CUTS]
    last = last_words_of_a_reply(talk)
    has_line_gone = talk.tape.ending.is_the_agents or talk.dead_line
    if last and (last.ending != "natural" or has_line_gone or is_unfinished(last.text or "", talk.tape.language)):
        phrases.append(last)
    return phrases


def ends_on_an_odd_cut(talk: Conversation) -> bool:
    """The verdict then depends on Whisper, so it is asked even where no transcripts are wanted."""
    last = last_words_of_a_reply(talk)
    return last is not None and has_died_at(talk, last) is None


def with_full_stops(talk: Conversation, audio: Signal) -> Conversation:
    found, timeline, language = dict(talk.observed.full_stops), talk.timeline, talk.tape.language
    for phrase in _in_question(talk) if language_for(language).has_full_stops else ():
        if phrase.end in found:
            continue
        since = max(talk.tries.turn_start(phrase), min(phrase.start, phrase.end - timeline.samples(_CONTEXT_MS)))
        start = timeline.beginning_in(since, phrase.end)[0].start
        try:
            chance = chance_of_a_full_stop(audio[start : phrase.end], phrase.start - start, timeline.rate, language)
        except InputError:  # with no model, the other evidence has to do
            break
        if chance is not None:
            found[phrase.end] = round(chance, 3)
    return talk.having(full_stops=found) if found != talk.observed.full_stops else talk
