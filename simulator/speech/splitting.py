"""Splits a text that is too long for a voice to say at once, at the places where a speaker would take a breath."""

from collections.abc import Callable, Iterator

import regex

from simulator.languages import section_or_english
from simulator.languages.model import SentenceWords

# About 80 English words. A voice needs over 1 MB for each phoneme that it says at once,
# and eSpeak drops what is past the thousandth in a clause.
MAX_PHONEMES = 500

_LONG_NUMBER = regex.compile(r"\d{31,}")  # is read digit by digit, but its halves would be read as sextillions

# The best first. A text is split where a match ends.
_PLACES = (
    r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*\s+|[\u3002\uff01\uff1f]\p{Pe}*",
    r"[\p{Terminal_Punctuation}\p{Pd}\u2026]\s+|[\u2014\u3001\uff0c\uff1b]|(?<=\p{L})[,;]",
    r"\s+(?=\L<conjunctions>\s)",
    r"(?<!\d)\s+|\s+(?!\d)",  # not between the groups of a number
    r"\s+",
    r"\p{Hiragana}(?=[\p{Han}\p{Katakana}])",  # Japanese has no spaces, but a particle or an ending is in hiragana
    r"\p{P}",
    r"\X",
)


def split_for_voice(text: str, fits: Callable[[str], bool], language: str | None = None) -> Iterator[str]:
    """The voice tells what fits. A count of characters would not do, since a digit or a symbol is a whole word."""
    if fits(text) or len(text) == 1:
        yield text
        return
    text = _LONG_NUMBER.sub(lambda number: " ".join(number[0]), text)
    at = _best_place(text, section_or_english(SentenceWords, language).conjunctions)
    for half in (text[:at].strip(), text[at:].strip()):
        if regex.search(r"[^\s\p{P}]", half):
            yield from split_for_voice(half, fits, language)


def _best_place(text: str, conjunctions: tuple[str, ...]) -> int:
    """Away from the ends, since a voice may babble on a few words alone."""
    middle = len(text) // 2
    for place in _PLACES:
        matches = regex.finditer(place, text, conjunctions=conjunctions, ignore_unused=True)
        ends = [found.end() for found in matches if abs(found.end() - middle) <= len(text) // 3]
        if ends:
            return int(min(ends, key=lambda end: abs(end - middle)))
    return middle
