"""Masks a secret in any text: whole, with a slip in it, or a revealing piece of it. The rest of the text stays."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein
from text_to_num import alpha2digit

from simulator.languages import language_for
from simulator.redaction.composition import Composition, composition_of
from simulator.redaction.languages import WORD, any_language, numbers_of, plain
from simulator.spec.secrets import MASK, Secrets, identifiers_in

_TELLING_DIGITS = 3  # in a row. "821" gives too much of a PIN away.
_ALIKE = 0.75
_MOST_WORDS_BETWEEN = 4
# To mask a figure that anyone can guess, such as a status, would tell what the secret is like.
_FIGURE = re.compile(
    r"(?:SIP/2\.0|HTTP) \d{3}|\d[\d,.]{0,12} ?(?:m?s|dB|k?Hz|%)(?!\w)|line \d+, in |%(?:25)?[0-9A-F]{2}"
    r"|(?m:^(?:[a-z]=|(?:CSeq|Via|Content-Length|Max-Forwards|[\w-]*Expires|Min-SE):).*)"
)


def masked_text(text: str, secrets: Secrets, language: str | None = None) -> str:
    return masked_together([text], secrets, language)[0]


def masked_together(texts: Sequence[str], secrets: Secrets, language: str | None) -> list[str]:
    """Masks consecutive texts as one, since a secret that is read out slowly is spread over several."""
    if not secrets:
        return list(texts)
    tokens = [(number, found) for number, text in enumerate(texts) for found in WORD.finditer(_prose_of(text))]
    words, own = [plain(found[0]) for _, found in tokens], language_for(language)
    code = own.code if own.converts_numbers else "en"
    hidden: set[int] = set()
    for composition in map(composition_of, secrets.values.values()):
        hidden.update(*_in_digits(words, composition.digits, code), *_in_a_date(words, composition, code))
    for value in secrets.values.values():
        hidden.update(*_in_letters(words, value, code))
    marked: list[list[tuple[re.Match[str], bool]]] = [[] for _ in texts]
    for at, (number, found) in enumerate(tokens):
        marked[number].append((found, at in hidden))
    return [secrets.masked(without_words(text, its_words)) for text, its_words in zip(texts, marked, strict=True)]


def masked_lines(lines: Sequence[str], secrets: Secrets, language: str | None) -> list[str]:
    """Masks the caller's lines. A secret that is whole in one line leaves the numbers in other lines alone."""
    return masked_together([masked_text(line, secrets, language) for line in lines], secrets, language)


def without_words(text: str, words: Collection[tuple[re.Match[str], bool]]) -> str:
    """Puts one mask in place of each run of marked words, so that not even their number shows."""
    for is_hidden, run in groupby(reversed(list(words)), lambda each: each[1]):
        if is_hidden:
            places = [found for found, _ in run]
            text = text[: places[-1].start()] + MASK + text[places[0].end() :]
    return text


def _prose_of(text: str) -> str:
    """With spaces in place of identifiers and figures."""
    for found in (*identifiers_in(text), *_FIGURE.finditer(text)):
        text = text[: found.start()] + " " * len(found[0]) + text[found.end() :]
    return text


def _in_figures(word: str, language: str) -> str:
    return word if word.isdecimal() else str(numbers_of(language).get(word, ""))


def _in_digits(words: list[str], digits: str, language: str) -> Iterator[range]:
    if len(digits) < _TELLING_DIGITS:
        return
    known = any_language()
    each = [_in_figures(word, language) or known.digit_homophones.get(word, "") for word in words]

    def is_in_a_number(at: int) -> bool:
        return bool(each[at]) or words[at] in known.joins_digits or words[at] in known.repeats

    def readings(places: list[int]) -> tuple[str, str]:
        as_a_sum = alpha2digit(" ".join(words[places[0] : places[-1] + 1]), language, 0).split()  # "forty eight"
        return (
            "".join(each[at] * known.repeats.get(words[at - 1] if at else "", 1) for at in places),
            "".join(word if word.isdecimal() else known.digit_homophones.get(word, "") for word in as_a_sum),
        )

    groups = groupby(range(len(words)), is_in_a_number)
    runs = ([at for at in run if each[at]] for is_number, run in groups if is_number)
    numbers = [places for places in runs if any(_in_figures(words[at], language) for at in places)]
    for first, places in enumerate(numbers):
        before = words[max(0, places[0] - _MOST_WORDS_BETWEEN) : places[0]]
        is_announced = any(word.startswith(known.announces_digits) and word.isalnum() for word in before)
        least = 1 if is_announced else _TELLING_DIGITS
        if any(_gives_away(heard, digits, least) for heard in readings(places)):
            yield range(places[0], places[-1] + 1)
        joined = list(places)  # "48, followed by 21"
        for more in numbers[first + 1 : first + len(digits)]:
            if more[0] - joined[-1] > _MOST_WORDS_BETWEEN + 1:
                break
            joined += more
            if any(heard.startswith(digits) for heard in readings(joined)):
                yield from (range(at, at + 1) for at in joined)


def _gives_away(heard: str, digits: str, least: int) -> bool:
    is_a_piece = len(heard) >= least and heard in digits and (len(heard) > 1 or heard in (digits[0], digits[-1]))
    slips = (heard[at : at + len(digits) + more] for at in range(3) for more in (0, 1))
    return is_a_piece or digits in heard or any(_is_alike(each, digits) for each in slips)


def _in_a_date(words: list[str], composition: Composition, language: str) -> Iterator[range]:
    """Where the month of a secret date is named, with the numbers beside it."""
    known = any_language()

    def is_a_number(word: str) -> bool:
        return bool(_in_figures(word, language)) or word in numbers_of(language, "ordinal")

    def is_in_a_date(at: int) -> bool:
        word = words[at]
        return is_a_number(word) or word in known.joins_dates or known.months.get(word) in composition.months

    for is_date, run in groupby(range(len(words)), is_in_a_date) if composition.months else ():
        places = [at for at in run if is_date and words[at] not in known.joins_dates]
        if {is_a_number(words[at]) for at in places} == {True, False}:
            yield range(places[0], places[-1] + 1)


def _in_letters(words: list[str], secret: str, language: str) -> Iterator[range]:
    """Where the secret is said as words, or spelled out."""
    wanted = "".join(filter(str.isalnum, plain(secret)))
    written = [_in_figures(word, language) or word for word in words] if composition_of(secret).digits else words
    for start in range(len(words)) if not wanted.isdecimal() else ():
        heard = ""
        for end in range(start, min(len(words), start + len(wanted) + 2)):
            if len(heard := heard + written[end].removesuffix("'s")) * _ALIKE > len(wanted):
                break
            if heard == wanted or (len(wanted) > 4 and _is_alike(heard, wanted)):
                yield range(start, end + 1)


def _is_alike(heard: str, wanted: str) -> bool:
    return Levenshtein.normalized_similarity(heard, wanted) >= _ALIKE
