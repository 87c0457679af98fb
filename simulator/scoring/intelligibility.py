"""Whether a turn is speech that a caller could follow, and not gibberish, a song, or audio at the wrong rate."""

from collections.abc import Sequence
from itertools import accumulate
from statistics import geometric_mean, median
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from simulator.audio.floor import Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.vocabulary import is_filler
from simulator.scoring.word_evidence import text_of
from simulator.scoring.words import words_of

_SHORTEST_MS, _LONG_MS, _MOST_HEARD_AGAIN_MS = 1200, 3000, 20_000
_MOST_LOST = 0.1
# The mean chance of Whisper's words. Scrambled speech gave under 0.48, and rare words in noise 0.59.
_CLEAR, _UNCLEAR = 0.75, 0.55
_LARGER_IS_UNSURE, _LARGER_IS_LOST, _AGREES = 0.5, 0.3, 0.5
# The share of harmonics that stay in place. Speech gave at most 0.34 over 3 s, and songs 0.39 or more.
_SPOKEN, _SUNG, _SUNG_IF_SHORT = 0.2, 0.38, 0.55
# Letters a second, and the pitch in semitones above 1 Hz (105 Hz and 240 Hz). Voices gave 10 to 17 letters.
_SLOW, _DEEP, _FAST, _HIGH = 8.5, 80.6, 21, 94.9
_FEWEST_WORDS, _VOICED_FRAMES = 5, 20


class Intelligibility(NamedTuple):
    is_intelligible: bool | None
    flaw: str = ""  # with None, it may have this one


def doubtful_part(turn: Sequence[Phrase], floor: Floor) -> list[Phrase]:
    """What a second opinion should hear, if Whisper hardly believed its own words."""
    is_whispers = all(phrase.text == "" or phrase.chances for phrase in turn) and any(p.chances for p in floor.phrases)
    if not is_whispers or _length(turn) < floor.samples(_SHORTEST_MS) or _sureness(turn) >= _UNCLEAR:
        return []
    if any(_is_clear(phrase, floor) for phrase in turn):
        return []
    lengths = accumulate(phrase.length + floor.rate // 2 for phrase in turn)
    return [
        turn[0],
        *(p for p, so_far in list(zip(turn, lengths, strict=True))[1:] if so_far < floor.samples(_MOST_HEARD_AGAIN_MS)),
    ]


def judge_turn(talk: Conversation, turn: Sequence[Phrase]) -> Intelligibility:
    floor, length = talk.floor, _length(turn)
    lost = sum(hole.overlap(Span(phrase.start, phrase.end)) for phrase in turn for hole in talk.tape.holes)
    if length < floor.samples(_SHORTEST_MS) or lost > _MOST_LOST * length:
        return Intelligibility(None)
    if _is_sung(talk, turn):
        return Intelligibility(False, "It is a song, or is drowned in music")
    if flaw := _wrong_rate(talk, turn):
        return Intelligibility(False, flaw)
    if not (part := doubtful_part(turn, floor)):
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
    """Not if the agent speaks before or after it, as around hold music."""
    voice, floor, length = talk.observed.voice, talk.floor, _length(turn)
    if voice is None:
        return False
    held = {phrase: voice.held.get(phrase.start, 0) for phrase in turn}
    if any(
        held[each] < _SPOKEN and each.length >= floor.samples(_SHORTEST_MS) and not is_filler(each.english)
        for each in turn
    ):
        return False
    mean = sum(share * phrase.length for phrase, share in held.items()) / length
    return mean >= (_SUNG if length >= floor.samples(_LONG_MS) else _SUNG_IF_SHORT)


def _wrong_rate(talk: Conversation, turn: Sequence[Phrase]) -> str:
    """A wrong sample rate moves the pace and the pitch together. Numbers and initials take longer than they look."""
    plain = [
        each
        for each in turn
        if each.text
        and not any(w.isdigit() or (len(w) > 1 and w.isupper()) for w in [*words_of(each.text), *each.text.split()])
    ]
    words, voice = [word for word in words_of(text_of(plain)) if len(word) > 1], talk.observed.voice
    pitches = [pitch for phrase in turn for pitch in voice.pitches[phrase.start]] if voice else []
    if len(words) < _FEWEST_WORDS or len(pitches) < _VOICED_FRAMES or not talk.is_english:
        return ""
    pace, pitch = sum(map(len, words_of(text_of(plain)))) * talk.tape.rate / _length(plain), median(pitches)
    if pace <= _SLOW and pitch <= _DEEP:
        return "It is too slow and too deep, as if played at the wrong sample rate"
    return (
        "It is too fast and too high, as if played at the wrong sample rate" if pace >= _FAST and pitch >= _HIGH else ""
    )


def _is_clear(phrase: Phrase, floor: Floor) -> bool:
    return (
        phrase.length >= floor.samples(_SHORTEST_MS) and _sureness([phrase]) >= _CLEAR and not is_filler(phrase.english)
    )


def _sureness(phrases: Sequence[Phrase]) -> float:
    chances = [max(chance, 0.001) for phrase in phrases for chance in phrase.chances]
    return geometric_mean(chances) if chances else 0


def _length(phrases: Sequence[Phrase]) -> int:
    return sum(phrase.length for phrase in phrases)
