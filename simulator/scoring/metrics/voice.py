"""How the agent sounds."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import figure, rate
from simulator.scoring.observations import Reading

_AUDIBLE_CLIPPING_PERCENT = 1
_ENOUGH_VOICED_FRAMES = 30  # half a second
_FIRST_MS, _LEAD_MS, _SET_UP_MS = 5, 30, 300


@rate("call", "Calls in which the agent was never heard to speak", "lower")
def no_audio(talk: Conversation) -> Iterator[Reading]:
    yield Reading(int(not talk.floor.phrases), 0)


@rate("greeting", "Greetings that began in the middle of a word", "lower")
def greeting_cut_off(talk: Conversation) -> Iterator[Reading]:
    tape, first, voice = talk.tape, talk.floor.phrase_after(0), talk.observed.voice
    if first is None or voice is None or not tape.is_simulated:
        return
    if tape.early_packets and first.start < tape.answered_at + talk.floor.samples(_SET_UP_MS):
        return  # it may have begun before the answer
    lead = Span(first.start - talk.floor.samples(_LEAD_MS), first.start + talk.floor.samples(_FIRST_MS))
    is_after_our_line = any(
        each.span and each.action.is_heard and each.span.start < first.start for each in talk.exchanges
    )
    if is_after_our_line or any(hole.overlap(lead) for hole in tape.holes):
        return
    if voice.began_in_a_word:
        yield Reading(
            1, first.start, remark="Its greeting began in the middle of a word, so its first words were lost."
        )
    elif voice.began_in_a_word is False:
        yield Reading(0, first.start)


@figure("dBFS", "call", "The active level of the agent's speech, by ITU-T P.56")
def loudness_db(talk: Conversation) -> Iterator[Reading]:
    if talk.observed.voice:
        yield Reading(talk.observed.voice.loudness_db, talk.floor.phrases[0].start)


@figure("%", "call", "Samples of the agent's speech that are at full scale")
def clipping_percent(talk: Conversation) -> Iterator[Reading]:
    if talk.observed.voice:
        percent = talk.observed.voice.clipping_percent
        remark = f"{percent:.1f}% of its speech is clipped." if percent >= _AUDIBLE_CLIPPING_PERCENT else None
        yield Reading(percent, talk.floor.phrases[0].start, remark=remark)


@figure("semitones", "call", "The range of the agent's pitch, from its 5th to its 95th percentile")
def pitch_range_semitones(talk: Conversation) -> Iterator[Reading]:
    if len(pitch := _pitch(talk, talk.floor.phrases)) >= _ENOUGH_VOICED_FRAMES:
        low, high = np.percentile(pitch, [5, 95])
        yield Reading(round(float(high - low), 1), talk.floor.phrases[0].start)


@figure("semitones", "reply to an interrupt", "The median pitch of that reply, above that of the agent's other turns")
def pitch_rise_semitones(talk: Conversation) -> Iterator[Reading]:
    steps = {interrupt.reply: interrupt.action.step for interrupt in talk.of_kind("interrupt") if interrupt.reply}
    calm = [phrase for turn in talk.turns if turn[0].start not in steps for phrase in turn]
    usual = _pitch(talk, calm if steps else [])
    for turn in talk.turns:
        pitch = _pitch(talk, turn if turn[0].start in steps else [])
        if min(len(pitch), len(usual)) >= _ENOUGH_VOICED_FRAMES:
            yield Reading(round(float(np.median(pitch) - np.median(usual)), 1), turn[0].start, steps[turn[0].start])


def _pitch(talk: Conversation, phrases: Sequence[Phrase]) -> NDArray[np.float64]:
    voice = talk.observed.voice
    return np.array([pitch for phrase in phrases for pitch in voice.pitches[phrase.start]] if voice else [])
