"""Finds secrets in what a recogniser wrote, however it spelled them, and masks them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from simulator.audio.floor import Floor
from simulator.scoring.words import words_of
from simulator.spec.secrets import MASK, Secrets

_TELLING_DIGITS = 3  # in a row. "Ending in 821" gives too much of a PIN away.
_ALIKE = 0.75
_MOST_WORDS_BETWEEN = 4
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_SOUNDS_LIKE_A_DIGIT = {"oh": "0", "o": "0", "won": "1", "to": "2", "too": "2", "for": "4", "fore": "4", "ate": "8"}
_JOINS_DIGITS = frozenset({"and", "a", "dash", "hyphen", "point", "then", "uh", "um", "st", "nd", "rd", "th", "s"})
_REPEATS = {"double": 2, "triple": 3}


def masked_text(text: str, secrets: Secrets, language: str | None) -> str:
    return masked_together([text], secrets, language)[0]


def masked_together(texts: Sequence[str], secrets: Secrets, language: str | None) -> list[str]:
    """Of texts that follow one another, since a secret that is read out slowly is spread over several."""
    if not secrets:
        return list(texts)
    tokens = [(number, found) for number, text in enumerate(texts) for found in _TOKEN.finditer(text)]
    words = [found[0].casefold() for _, found in tokens]
    plain = ["".join(words_of(word, language or "en")) for word in words]
    hidden: set[int] = set()
    for value in secrets.values.values():
        hidden.update(*_in_digits(words, plain, value, language), *_in_letters(plain, value, language))
    masked = list(texts)
    runs = groupby(reversed(range(len(tokens))), lambda at: (at in hidden, tokens[at][0]))
    for (is_hidden, number), run in runs:
        places = [tokens[at][1] for at in run]
        if is_hidden:
            masked[number] = masked[number][: places[-1].start()] + MASK + masked[number][places[0].end() :]
    return [secrets.masked(text) for text in masked]


def masked_floor(floor: Floor, secrets: Secrets, language: str | None) -> Floor:
    texts = masked_together([phrase.text or "" for phrase in floor.phrases], secrets, language)
    pairs = zip(floor.phrases, texts, strict=True)
    return Floor(floor.rate, [replace(phrase, text=phrase.text and text) for phrase, text in pairs])


def _in_digits(words: list[str], plain: list[str], secret: str, language: str | None) -> Iterator[range]:
    """A whole number is hidden if it holds the secret, a telling part of it, or the secret with a slip in it."""
    digits = "".join(filter(str.isdigit, secret))
    if len(digits) < _TELLING_DIGITS:
        return
    each = [word if word.isdigit() else _SOUNDS_LIKE_A_DIGIT.get(word, "") for word in plain]

    def is_in_a_number(at: int) -> bool:
        return bool(each[at]) or words[at] in _JOINS_DIGITS or words[at] in _REPEATS

    def readings(places: list[int]) -> tuple[str, str]:
        as_a_sum = words_of(" ".join(words[places[0] : places[-1] + 1]), language or "en")  # "forty eight"
        return (
            "".join(each[at] * _REPEATS.get(words[at - 1] if at else "", 1) for at in places),
            "".join(word if word.isdigit() else _SOUNDS_LIKE_A_DIGIT.get(word, "") for word in as_a_sum),
        )

    runs = (
        [at for at in run if each[at]] for is_number, run in groupby(range(len(words)), is_in_a_number) if is_number
    )
    numbers = [places for places in runs if any(plain[at].isdigit() for at in places)]
    for first, places in enumerate(numbers):
        if any(_gives_away(heard, digits) for heard in readings(places)):
            yield range(places[0], places[-1] + 1)
        joined = list(places)  # "48, followed by 21"
        for more in numbers[first + 1 : first + len(digits)]:
            if more[0] - joined[-1] > _MOST_WORDS_BETWEEN + 1:
                break
            joined += more
            if any(heard.startswith(digits) for heard in readings(joined)):
                yield from (range(at, at + 1) for at in joined)


def _gives_away(heard: str, digits: str) -> bool:
    parts = (digits[at : at + _TELLING_DIGITS] for at in range(len(digits) - _TELLING_DIGITS + 1))
    stretches = (heard[at : at + len(digits) + more] for at in range(len(heard)) for more in (0, 1))
    return any(part in heard for part in parts) or any(_is_alike(stretch, digits) for stretch in stretches)


def _in_letters(plain: list[str], secret: str, language: str | None) -> Iterator[range]:
    """Said as words, or spelled out."""
    wanted = "".join(words_of(secret, language or "en"))
    for start in range(len(plain)) if not wanted.isdigit() else ():
        heard = ""
        for end in range(start, min(len(plain), start + len(wanted) + 2)):
            if len(heard := heard + plain[end]) * _ALIKE > len(wanted):
                break
            if heard == wanted or (len(wanted) > 4 and _is_alike(heard, wanted)):
                yield range(start, end + 1)


def _is_alike(heard: str, wanted: str) -> bool:
    return Levenshtein.normalized_similarity(heard, wanted) >= _ALIKE
