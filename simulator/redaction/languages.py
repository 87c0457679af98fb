"""The words in which a number, a date or a spelling is read out."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from simulator.languages import all_languages, language_for, number_languages

WORD = re.compile(r"\d+|[^\W\d_]+(?:['\u2019][^\W\d_]+)*")


def plain(text: str) -> str:
    """In lower case, and with no accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_in(text: str) -> list[str]:
    return [plain(word) for word in WORD.findall(text)]


@cache
def numbers_of(code: str, kind: str = "cardinal") -> dict[str, int]:
    """The numbers whose name is a single word, by that word."""
    from num2words import num2words

    numbers = range(1, 32) if kind == "ordinal" else (*range(100), *range(100, 1001, 100))
    written = {each: words_in(num2words(each, lang=code, to=kind)) for each in numbers}
    found = {words[0]: number for number, words in written.items() if len(words) == 1}
    own = language_for(code).redaction
    return found | (own.round_numbers if own and kind == "cardinal" else {})


@dataclass(frozen=True)
class WordsOfAnyLanguage:
    """The words that are looked for in every call, whatever its language. `RedactionWords` explains each list."""

    numbers: frozenset[str]
    months: dict[str, int]
    number_parts: frozenset[str]
    ordinal_endings: frozenset[str]
    digit_homophones: dict[str, str]
    repeats: dict[str, int]
    joins_digits: frozenset[str]
    joins_dates: frozenset[str]
    announces_digits: tuple[str, ...]
    spelling_alphabet: frozenset[str]


@cache
def any_language() -> WordsOfAnyLanguage:
    every = [each.redaction for each in all_languages() if each.redaction]
    month_lists = [names for each in every for names in (each.months, each.short_months)]
    return WordsOfAnyLanguage(
        numbers=frozenset(word for code in number_languages() for word in numbers_of(code)),
        months={name: number for names in month_lists for number, name in enumerate(names, 1)},
        number_parts=frozenset(word for each in every for word in each.number_parts),
        ordinal_endings=frozenset(word for each in every for word in each.ordinal_endings),
        digit_homophones={word: digit for each in every for word, digit in each.digit_homophones.items()},
        repeats={word: times for each in every for word, times in each.repeats.items()},
        joins_digits=frozenset(word for each in every for word in each.joins_digits),
        joins_dates=frozenset(word for each in every for word in (*each.joins_digits, *each.joins_dates)),
        announces_digits=tuple(word for each in every for word in each.announces_digits),
        spelling_alphabet=frozenset(word for each in every for word in each.spelling_alphabet),
    )
