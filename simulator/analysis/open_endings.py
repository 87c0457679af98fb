"""Where an outcome hangs on an ending that the sound alone leaves open, asks whether the sentence was finished.

A quarter of all cuts fall on a weak sound or between two words, and sound like any other ending.
"""

from dataclasses import replace

from simulator.audio.phrase import LIKELY_A_STOP, SURELY_A_STOP, Phrase
from simulator.audio.samples import Signal
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.spec.errors import InputError
from simulator.spec.steps import TURN_GAP_MS
from simulator.speech.recognition import chance_of_a_full_stop

_WHOLE_SENTENCE = 0.9
# Whisper's chance of a full stop, and how much likelier that is of a sentence that was left than of a whole one.
_ODDS_OF_A_STOP = ((0.15, 150.0), (0.4, 40.0), (0.7, 4.0), (_WHOLE_SENTENCE, 1.5), (1.01, 0.15))
_SOUNDS_LIKE_A_STOP = 0.7
_CONTEXT_MS = 8000


def settle_open_endings(talk: Conversation, audio: Signal) -> Conversation:
    weighed = set()
    while cue := next((e for e in talk.exchanges if (doubt := _doubt(e)) and doubt.start not in weighed), None):
        phrase = _doubt(cue)
        assert phrase is not None
        weighed.add(phrase.start)
        try:
            settled = _with_words(talk, audio, cue, phrase)
        except InputError:  # with no model, the sound has the last word
            return talk
        phrases = [settled if each is phrase else each for each in talk.floor.phrases]
        talk = talk.having(phrases=phrases)
    return talk


def _doubt(exchange: Exchange) -> Phrase | None:
    return exchange.reaction.hangs_on if exchange.reaction else None


def _with_words(talk: Conversation, audio: Signal, cue: Exchange, phrase: Phrase) -> Phrase:
    turn = next((turn for turn in talk.turns if phrase in turn), [phrase])
    start = next(
        each.start for each in turn if each is phrase or phrase.end - each.start < talk.floor.samples(_CONTEXT_MS)
    )
    full_stop = chance_of_a_full_stop(audio[start : phrase.end], talk.tape.rate, talk.tape.language)
    ratio = next(ratio for below, ratio in _ODDS_OF_A_STOP if full_stop < below)
    following = talk.floor.phrase_after(phrase.end)
    # A longer turn_gap is for lookups, which follow a whole sentence. The reply to an interrupt is no pause's end.
    usual_gap = talk.floor.samples(TURN_GAP_MS) if cue.action.takes_turn else cue.action.turn_gap
    if following and following.start - phrase.end < min(cue.action.turn_gap, usual_gap):
        ratio = min(ratio, 1)  # agents pause in mid-sentence too
    by_sound = phrase.stop_chance or 0
    chance = by_sound * ratio / (by_sound * ratio + 1 - by_sound)
    # Only a sure stop fails an agent, and that takes the sound as well as the words.
    chance = chance if by_sound > _SOUNDS_LIKE_A_STOP else min(chance, SURELY_A_STOP)
    if chance > LIKELY_A_STOP:
        phrase = replace(phrase, end=phrase.end - phrase.hidden_tail, hidden_tail=0)
    return replace(phrase, stop_chance=chance, ends_a_sentence=full_stop >= _WHOLE_SENTENCE)
