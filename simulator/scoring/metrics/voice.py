"""How the agent sounds."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simulator.audio.levels import active_level_db
from simulator.audio.phrase import Phrase
from simulator.audio.pitch import voiced_semitones
from simulator.audio.samples import Signal
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import Reading, figure, rate

_FULL_SCALE = 0.98  # mu-law's largest value
_AUDIBLE_CLIPPING_PERCENT = 1
_ENOUGH_VOICED_FRAMES = 30  # half a second


@rate("call", "Calls in which the agent was never heard to speak", "lower")
def no_audio(talk: Conversation) -> Iterator[Reading]:
    yield Reading(int(not talk.floor.phrases), 0)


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
    each = (voiced_semitones(talk.agent_audio[phrase.start : phrase.end], talk.tape.rate) for phrase in phrases)
    return np.concatenate([np.zeros(0), *each])
