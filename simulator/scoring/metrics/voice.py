"""How the agent sounds."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simulator.audio.phrase import Phrase, span_over
from simulator.audio.samples import Span
from simulator.languages import needs_translation
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import EITHER_WAY, figure, rate
from simulator.scoring.observations import MetricReading
from simulator.scoring.stock_phrases import hands_over
from simulator.tape.actions import InterruptAction

_AUDIBLE_CLIPPING_PERCENT = 1
_ENOUGH_VOICED_FRAMES = 30  # half a second
_ENOUGH_FOR_A_VOICE = 40
_ANOTHER_VOICE_SEMITONES, _BEYOND_EXCITEMENT_SEMITONES = 6, 9  # a calm voice moves by up to 5 from turn to turn
_BETWEEN_MEN_AND_WOMEN = 12 * np.log2(160)
_ANOTHER_LEVEL_DB = 10  # half as loud
_FIRST_MS, _LEAD_MS, _SET_UP_MS = 5, 30, 300


@rate("call", "Calls in which the agent was never heard to speak", "lower")
def no_audio(talk: Conversation) -> Iterator[MetricReading]:
    yield MetricReading(int(not talk.timeline.phrases), 0)


@rate("greeting", "Greetings that began in the middle of a word", "lower")
def greeting_cut_off(talk: Conversation) -> Iterator[MetricReading]:
    tape, first, voice = talk.tape, talk.timeline.phrase_after(0), talk.observed.voice
    if first is None or voice is None or not tape.is_simulated:
        return
    if tape.early_packets and first.start < tape.answered_at + talk.timeline.samples(_SET_UP_MS):
        return  # it may have begun before the answer
    lead = Span(first.start - talk.timeline.samples(_LEAD_MS), first.start + talk.timeline.samples(_FIRST_MS))
    is_after_our_line = any(each.line.start < first.start for each in talk.spoken)
    with_margin = Span(lead.start - tape.rate // 10, lead.end)
    is_ring_over_it = any(tone.span.overlap(with_margin) for tone in talk.observed.tones)
    if is_after_our_line or is_ring_over_it or any(hole.overlap(lead) for hole in tape.holes):
        return
    if voice.began_in_a_word:
        remark = "Its greeting began in the middle of a word, so its first words were lost."
        yield MetricReading(1, first.start, remark=remark)
    elif voice.began_in_a_word is False:
        yield MetricReading(0, first.start)


@figure("dBFS", "call", "The active level of the agent's speech, by ITU-T P.56")
def loudness_db(talk: Conversation) -> Iterator[MetricReading]:
    if talk.observed.voice:
        yield MetricReading(talk.observed.voice.loudness_db, talk.timeline.phrases[0].start)


@figure("dBFS", "agent turn", "The level of that turn's phrases", says="Spoke a turn at {}.")
def turn_loudness_db(talk: Conversation) -> Iterator[MetricReading]:
    voice, cues = talk.observed.voice, [each.line for each in talk.cues if each.span]

    def level_db(phrases: Sequence[Phrase]) -> float:
        powers = [10 ** (voice.levels_db[each.start] / 10) for each in phrases] if voice else []
        return round(float(10 * np.log10(np.average(powers, weights=[each.length for each in phrases]))), 1)

    def is_comparable(turn: Sequence[Phrase]) -> bool:
        """An agent may duck for a cue, and a lone word may be soft."""
        whole = span_over(turn)
        return sum(each.length for each in turn) >= talk.tape.rate and not any(cue.overlap(whole) for cue in cues)

    for turn, earlier in _with_earlier_turns(talk) if voice and voice.levels_db else ():
        loudest_db = max((level_db(each) for each in earlier if is_comparable(each)), default=None)
        change_db, remark = level_db(turn) - loudest_db if loudest_db is not None and is_comparable(turn) else 0, None
        if abs(change_db) >= _ANOTHER_LEVEL_DB:
            remark = f"Spoke {abs(change_db):.0f} dB {'louder' if change_db > 0 else 'more quietly'} than before."
        yield MetricReading(level_db(turn), turn[0].start, remark=remark)


@rate(
    "agent turn after the first", "Turns in a voice of another pitch than the last, with no transfer between", "lower"
)
def voice_change(talk: Conversation) -> Iterator[MetricReading]:
    for turn, earlier in _with_earlier_turns(talk):
        pitch = _pitch(talk, turn)
        last = next((each for each in reversed(earlier) if len(_pitch(talk, each)) >= _ENOUGH_FOR_A_VOICE), None)
        if last is None or len(pitch) < _ENOUGH_FOR_A_VOICE:
            continue
        # A turn may open with a notice in another voice, so its last phrases count by themselves too.
        tails = (_pitch(talk, last[start:]) for start in range(len(last)))
        if all(_is_another_voice(pitch, each) for each in tails if len(each) >= _ENOUGH_FOR_A_VOICE):
            before_hz, now_hz = (2 ** (np.median(each) / 12) for each in (_pitch(talk, last), pitch))
            remark = f"Its voice changed, from a pitch of {before_hz:.0f} Hz to {now_hz:.0f} Hz."
            is_sure = not needs_translation(talk.language)  # else it may have announced a transfer
            yield MetricReading(1, turn[0].start, remark=remark, uncertainty=None if is_sure else EITHER_WAY)
        else:
            yield MetricReading(0, turn[0].start)


def _is_another_voice(pitch: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    lower, higher = sorted((pitch, other), key=lambda each: float(np.median(each)))
    are_apart = np.percentile(lower, 80) < np.percentile(higher, 20)
    low, high = np.median(lower), np.median(higher)
    least = _ANOTHER_VOICE_SEMITONES if low < _BETWEEN_MEN_AND_WOMEN < high else _BEYOND_EXCITEMENT_SEMITONES
    return bool(are_apart and high - low >= least)


def _with_earlier_turns(talk: Conversation) -> Iterator[tuple[list[Phrase], list[list[Phrase]]]]:
    """Each turn, with the turns since the last sign of a transfer, after which somebody else may be speaking."""
    signs = [phrase.end for phrase in talk.timeline.phrases if hands_over(phrase.english, talk.language)]
    signs += [tone.start for tone in talk.observed.tones] + [hold.start for hold in talk.tape.holds]
    for place, turn in enumerate(talk.turns):
        since = max((sign for sign in signs if sign < turn[-1].end), default=0)
        yield turn, [each for each in talk.turns[:place] if each[0].start >= since]


@figure("%", "call", "Samples of the agent's speech that are at full scale")
def clipping_percent(talk: Conversation) -> Iterator[MetricReading]:
    if talk.observed.voice:
        percent = talk.observed.voice.clipping_percent
        remark = f"{percent:.1f}% of its speech is clipped." if percent >= _AUDIBLE_CLIPPING_PERCENT else None
        yield MetricReading(percent, talk.timeline.phrases[0].start, remark=remark)


@figure("semitones", "call", "The range of the agent's pitch, from its 5th to its 95th percentile")
def pitch_range_semitones(talk: Conversation) -> Iterator[MetricReading]:
    if len(pitch := _pitch(talk, talk.timeline.phrases)) >= _ENOUGH_VOICED_FRAMES:
        low, high = np.percentile(pitch, [5, 95])
        yield MetricReading(round(float(high - low), 1), talk.timeline.phrases[0].start)


@figure("semitones", "reply to an interrupt", "The median pitch of that reply, above that of the agent's other turns")
def pitch_rise_semitones(talk: Conversation) -> Iterator[MetricReading]:
    steps = {interrupt.reply: interrupt.action.step for interrupt in talk.of_kind(InterruptAction) if interrupt.reply}
    calm = [phrase for turn in talk.turns if turn[0].start not in steps for phrase in turn]
    usual = _pitch(talk, calm if steps else [])
    for turn in talk.turns:
        pitch = _pitch(talk, turn if turn[0].start in steps else [])
        if min(len(pitch), len(usual)) >= _ENOUGH_VOICED_FRAMES:
            rise = round(float(np.median(pitch) - np.median(usual)), 1)
            yield MetricReading(rise, turn[0].start, steps[turn[0].start])


def _pitch(talk: Conversation, phrases: Sequence[Phrase]) -> NDArray[np.float64]:
    voice = talk.observed.voice
    return np.array([pitch for phrase in phrases for pitch in voice.pitches[phrase.start]] if voice else [])
