"""Whether a turn is speech that a caller could follow, and not gibberish, a song, or audio at the wrong rate."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from statistics import geometric_mean, median
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from simulator.audio.phrase import Phrase, text_of
from simulator.audio.timeline import SpeechTimeline
from simulator.languages import language_for
from simulator.languages.model import SpeechPace
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.vocabulary import is_filler

_SHORTEST_MS, _LONG_MS, _MOST_HEARD_AGAIN_MS = 1200, 3000, 20_000
_MOST_LOST = 0.1
# The mean chance of Whisper's words. Scrambled speech gave under 0.48, and rare words in noise 0.59.
_CLEAR, _UNCLEAR = 0.75, 0.55
_LARGER_IS_UNSURE, _LARGER_IS_LOST, _AGREES = 0.5, 0.3, 0.5
# The share of harmonics that stay in place. Speech gave at most 0.34 over 3 s, and songs 0.39 or more.
_SPOKEN, _SUNG, _SUNG_IF_SHORT = 0.2, 0.38, 0.55
# Pitches. One real agent spoke 22.6 letters a second at 250 Hz. The limits of pace are in each language's file.
_DEEP, _RATHER_DEEP, _RATHER_HIGH, _HIGH = (12 * math.log2(hz) for hz in (105, 130, 220, 280))
_SLOWER, _QUICKER = 1 / 1.35, 1.42  # than its first turn, in both. An agent speeds up by itself more than it slows.
_SHORTEST_FOR_A_PACE_MS = 1500
_NOT_PLAIN = re.compile(r"\d\d|[A-Z]{2}|\b[A-Z][-.,] ?[A-Z]\b")
_FEWEST_WORDS, _VOICED_FRAMES = 5, 20


class Intelligibility(NamedTuple):
    is_intelligible: bool | None
    flaw: str = ""  # with None, it may have this one


def doubtful_part(turn: Sequence[Phrase], timeline: SpeechTimeline) -> list[Phrase]:
    """The phrases that a second model should hear, if Whisper had little confidence in its own words."""
    has_chances = any(phrase.chances for phrase in timeline.phrases)
    is_whispers = has_chances and all(phrase.text == "" or phrase.chances for phrase in turn)
    if not is_whispers or _length(turn) < timeline.samples(_SHORTEST_MS) or sureness(turn) >= _UNCLEAR:
        return []
    if any(_is_clear(phrase, timeline) for phrase in turn):
        return []
    lengths = accumulate(phrase.length + timeline.rate // 2 for phrase in turn)
    fitting = sum(so_far < timeline.samples(_MOST_HEARD_AGAIN_MS) for so_far in lengths)
    return list(turn[: max(1, fitting)])


def judge_turn(talk: Conversation, turn: Sequence[Phrase]) -> Intelligibility:
    timeline, length = talk.timeline, _length(turn)
    lost = sum(hole.overlap(phrase.span) for phrase in turn for hole in talk.tape.holes)
    if length < timeline.samples(_SHORTEST_MS) or lost > _MOST_LOST * length:
        return Intelligibility(None)
    if _is_sung(talk, turn):
        return Intelligibility(False, "It is a song, or is drowned in music")
    if flaw := _wrong_rate(talk, turn):
        return Intelligibility(False, flaw)
    if not (part := doubtful_part(turn, timeline)):
        return Intelligibility(True if text_of(turn) else None)
    if (again := talk.observed.second_hearings.get(turn[0].start)) is None:
        return Intelligibility(None)
    agreement = Levenshtein.normalized_similarity(*("".join(words_of(each)) for each in (text_of(part), again.text)))
    if again.sureness >= _LARGER_IS_UNSURE:
        return Intelligibility(True)
    if not again.is_larger:
        return Intelligibility(None, "Its words could not be made out, and there is no larger Whisper model to ask")
    if agreement < _AGREES or again.sureness < _LARGER_IS_LOST:
        return Intelligibility(False, "No recogniser could make out its words")
    return Intelligibility(None)


def _is_sung(talk: Conversation, turn: Sequence[Phrase]) -> bool:
    """A turn with plain speech in it, as around hold music, does not count as sung."""
    voice, timeline, length = talk.observed.voice, talk.timeline, _length(turn)
    if voice is None:
        return False
    held = {phrase: voice.held.get(phrase.start, 0) for phrase in turn}
    spoken = (each for each in turn if held[each] < _SPOKEN and each.length >= timeline.samples(_SHORTEST_MS))
    if any(not _is_filler(each, talk.language) for each in spoken):
        return False
    mean = sum(share * phrase.length for phrase, share in held.items()) / length
    return mean >= (_SUNG if length >= timeline.samples(_LONG_MS) else _SUNG_IF_SHORT)


def _wrong_rate(talk: Conversation, turn: Sequence[Phrase]) -> str:
    """A wrong sample rate moves pace and pitch together. Against the call's first turn, a smaller move shows it."""
    limits = language_for(talk.language).pace
    if limits is None or (own := _pace_and_pitch(talk, turn, limits)) is None:
        return ""
    (pace, pitch), first = own, next(filter(None, (_pace_and_pitch(talk, each, limits) for each in talk.turns)), own)
    quicker, higher = pace / first[0], 2 ** ((pitch - first[1]) / 12)
    has_slowed = pace <= limits.rather_slow and max(quicker, higher) <= _SLOWER
    if has_slowed or (pace <= limits.slow and pitch <= _DEEP) or (pace <= limits.very_slow and pitch <= _RATHER_DEEP):
        return "It is too slow and too deep, as if played at the wrong sample rate"
    is_high = pitch >= _HIGH or min(quicker, higher) >= _QUICKER
    if (pace >= limits.fast and is_high) or (pace >= limits.very_fast and pitch >= _RATHER_HIGH):
        return "It is too fast and too high, as if played at the wrong sample rate"
    return ""


def _pace_and_pitch(talk: Conversation, turn: Sequence[Phrase], limits: SpeechPace) -> tuple[float, float] | None:
    """Counts only plain words, since numbers and initials take longer to say than they look."""
    again, voice = talk.observed.second_hearings.get(turn[0].start), talk.observed.voice
    if not (part := doubtful_part(turn, talk.timeline)):
        texts = [(phrase.text, phrase.length) for phrase in turn if phrase.text]
    else:
        texts = [(again.text, _length(part))] if again and again.sureness >= _LARGER_IS_UNSURE else []
    plain = [(text, length) for text, length in texts if text.isascii() and not _NOT_PLAIN.search(text)]
    words = [word for text, _ in plain for word in words_of(text, limits.code)]
    pitches = [pitch for phrase in turn for pitch in voice.pitches[phrase.start]] if voice else []
    if sum(len(word) > 1 for word in words) < _FEWEST_WORDS or len(pitches) < _VOICED_FRAMES:
        return None
    if sum(length for _, length in plain) < talk.timeline.samples(_SHORTEST_FOR_A_PACE_MS):
        return None
    letters = sum(limits.letters_in_a_digit * len(word) if word.isdigit() else len(word) for word in words)
    return letters * talk.tape.rate / sum(length for _, length in plain), median(pitches)


def _is_clear(phrase: Phrase, timeline: SpeechTimeline) -> bool:
    is_long = phrase.length >= timeline.samples(_SHORTEST_MS)
    return is_long and sureness([phrase]) >= _CLEAR and not _is_filler(phrase, timeline.language)


def _is_filler(phrase: Phrase, language: str | None) -> bool:
    return is_filler(phrase.english, language if phrase.translation is None else "en")


def sureness(phrases: Sequence[Phrase]) -> float:
    chances = [max(chance, 0.001) for phrase in phrases for chance in phrase.chances]
    return geometric_mean(chances) if chances else 0


def _length(phrases: Sequence[Phrase]) -> int:
    return sum(phrase.length for phrase in phrases)
