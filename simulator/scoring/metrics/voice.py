"""How the agent sounds."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simulator.audio.levels import active_level_db, level_db
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, Span, window_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import Reading, figure, rate

_FULL_SCALE = 0.98  # mu-law's largest value
_AUDIBLE_CLIPPING_PERCENT = 1
_ENOUGH_VOICED_FRAMES = 30  # half a second
_FIRST_MS, _LEAD_MS, _SET_UP_MS = 5, 30, 300
_FULL_STRENGTH_DB, _OUT_OF_NOTHING_DB = 8, 20


@rate("call", "Calls in which the agent was never heard to speak", "lower")
def no_audio(talk: Conversation) -> Iterator[Reading]:
    yield Reading(int(not talk.floor.phrases), 0)


@rate("greeting", "Greetings that began in the middle of a word", "lower")
def greeting_cut_off(talk: Conversation) -> Iterator[Reading]:
    """No voice is at full strength in its first 5 ms. A cut that falls on a weak sound is not seen."""
    tape, first = talk.tape, talk.floor.phrase_after(0)
    if first is None or not tape.is_simulated:
        return
    if tape.early_packets and first.start < tape.answered_at + talk.floor.samples(_SET_UP_MS):
        return  # it may have begun before the answer
    lead = Span(first.start - talk.floor.samples(_LEAD_MS), first.start + talk.floor.samples(_FIRST_MS))
    is_after_our_line = any(
        each.span and each.action.is_heard and each.span.start < first.start for each in talk.exchanges
    )
    if is_after_our_line or any(hole.overlap(lead) for hole in tape.holes):
        return
    audio = talk.agent_audio
    opening_db = level_db(window_of(audio, first.start, talk.floor.samples(_FIRST_MS)))
    speech_db = active_level_db(audio[first.start : first.end], tape.rate)
    before_db = level_db(window_of(audio, lead.start, first.start - lead.start - talk.floor.samples(2)))
    if opening_db > speech_db - _FULL_STRENGTH_DB and opening_db > before_db + _OUT_OF_NOTHING_DB:
        yield Reading(
            1, first.start, remark="Its greeting began in the middle of a word, so its first words were lost."
        )
    elif before_db < speech_db - _OUT_OF_NOTHING_DB - _FULL_STRENGTH_DB:  # else noise hides how it began
        yield Reading(0, first.start)


@figure("dBFS", "call", "The active level of the agent's speech, by ITU-T P.56")
def loudness_db(talk: Conversation) -> Iterator[Reading]:
    if talk.floor.phrases:
        yield Reading(round(active_level_db(_speech(talk), talk.tape.rate), 1), talk.floor.phrases[0].start)


@figure("%", "call", "Samples of the agent's speech that are at full scale")
def clipping_percent(talk: Conversation) -> Iterator[Reading]:
    if talk.floor.phrases:
        percent = round(100 * float(np.mean(np.abs(_speech(talk)) >= _FULL_SCALE)), 3)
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


def _speech(talk: Conversation) -> Signal:
    return np.concatenate([talk.agent_audio[phrase.start : phrase.end] for phrase in talk.floor.phrases])


def _pitch(talk: Conversation, phrases: Sequence[Phrase]) -> NDArray[np.float64]:
    return np.concatenate([np.zeros(0), *(talk.pitches[phrase] for phrase in phrases)])
