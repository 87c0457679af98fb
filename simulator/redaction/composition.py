"""What a secret is made of, which decides what could give a part of it away."""

import re
from dataclasses import dataclass
from functools import lru_cache

from simulator.languages import all_languages
from simulator.redaction.languages import any_language, numbers_of, words_in
from simulator.spec.secrets import Secrets

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(?:19|20)?\d\d"
_DATES = [
    re.compile(" ?".join(order))
    for order in ((_YEAR, _MONTH, _DAY), (_DAY, _MONTH, _YEAR), (_MONTH, _DAY, _YEAR), (_MONTH, _YEAR))
]
_SHORTEST_BARE_DATE = 6


@dataclass(frozen=True)
class Composition:
    digits: str
    has_a_number: bool  # in digits or in words
    months: frozenset[int]  # that it may name, if it is a date
    words: tuple[str, ...]  # its runs of letters


@lru_cache(100)
def composition_of(secret: str) -> Composition:
    months, ordinal_endings = any_language().months, any_language().ordinal_endings
    tokens = [word.replace("'", "") for word in words_in(secret)]
    groups = [each for each in tokens if each.isdecimal()]
    named = {months[each] for each in tokens if each in months}
    words = [each for each in tokens if not each.isdecimal() and not (groups and each in ordinal_endings)]
    may_be_a_date = not words and (len(groups) > 1 or len(secret) >= _SHORTEST_BARE_DATE)
    dates = (pattern.fullmatch(" ".join(groups)) for pattern in _DATES if may_be_a_date)
    in_words = any(word in numbers_of(each.code) for each in all_languages() if each.redaction for word in words)
    return Composition(
        "".join(groups),
        bool(groups) or in_words,
        frozenset(named | {int(found[1]) for found in dates if found}),
        tuple(word for word in words if not (groups and word in months)),
    )


def could_hold_keys(secrets: Secrets) -> bool:
    return any(composition_of(value).has_a_number for value in secrets.values.values())
