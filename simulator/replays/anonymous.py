"""Replaces the digits and e-mail addresses in what a caller said. No stand-in is derived from what it replaces."""

import itertools
import re
from functools import partial

import regex

from simulator.languages import section_or_english
from simulator.languages.model import ReplayWords

_ADDRESS = "caller@example.com"

# Every repeat is bounded, since the text may be anybody's upload.
_WRITTEN_ADDRESS = re.compile(r"[\w.+-]{1,64}\s?@\s?[\w-]{1,64}(?:\.[\w-]{1,64}){0,5}")
_WITHOUT_ITS_AT = re.compile(r"(?i)(?<![\w@.-])(?:[\w-]{1,64}\.){1,8}(?:com|org|net|edu|gov|io|co|uk|de|fr|ca|au|in)\b")
_YEAR_OR_DIGITS = r"(?P<year>\b(?:19|20)\d\d\b)|\d(?:[\s,.:/()-]{0,3}(?!\b(?:19|20)\d\d\b)\d)*"


def anonymised(text: str, language: str | None) -> str:
    words = section_or_english(ReplayWords, language)
    text = _WITHOUT_ITS_AT.sub(_ADDRESS, _without_spoken_addresses(_WRITTEN_ADDRESS.sub(_ADDRESS, text), words))
    text = re.sub(rf"(?i)\b(?:{words.ordinal.pattern})\b", words.ordinal_stand_in, text)
    text = re.sub(rf"(?i)(?P<day>\b(?:{words.day.pattern})\b)|{_YEAR_OR_DIGITS}", partial(_other_digits, words), text)
    number = "|".join([words.zero, *words.teens, *words.tens, *words.units])
    return re.sub(rf"(?i)\b(?:{number})(?:[\s,-]+(?:{number}|{words.oh}))*\b", partial(_other_words, words), text)


def has_a_replaced_address(text: str, language: str | None) -> bool:
    return _ADDRESS in text or section_or_english(ReplayWords, language).address_stand_in in text


def _without_spoken_addresses(text: str, words: ReplayWords) -> str:
    joins = rf"(?:\s(?:{'|'.join([words.dot, *words.address_symbols])})\s|[._-])"
    ending = rf"(?:\s{words.dot}\s|\.)[a-z]{{2,10}}\b(?<!\.m)"  # not "at 7 p.m."
    domains = re.finditer(rf"(?i)\b{words.at}[\s,.]{{1,3}}\w{{1,64}}(?:{joins}\w{{1,64}}){{0,5}}{ending}", text)
    name_before_it = regex.compile(rf"(?ri)(?:\b\w[ -]){{0,40}}\w{{1,64}}(?:{joins}\w{{1,64}}){{0,8}}[\s,.]{{1,3}}")
    for domain in reversed(list(domains)):
        name = name_before_it.match(text, 0, domain.start())
        text = text[: name.start() if name else domain.start()] + words.address_stand_in + text[domain.end() :]
    return text


def other_keys(keys: str) -> str:
    """A lone key is a choice from a menu, and the call goes elsewhere without it."""
    return keys if len(keys) == 1 else _counted(keys)


def _counted(text: str) -> str:
    digits = itertools.cycle("1234567890")
    return re.sub(r"\d", lambda _: next(digits), text)


def _other_digits(words: ReplayWords, found: re.Match[str]) -> str:
    return words.day_stand_in if found["day"] else "1990" if found["year"] else _counted(found[0])


def _other_words(words: ReplayWords, found: re.Match[str]) -> str:
    one, two, twelve, twenty = words.units[0], words.units[1], words.teens[2], words.tens[0]
    if found[0].lower() == one:  # as in "that one"
        return found[0]
    units = itertools.cycle(words.units if re.search(r"\W", found[0]) else [two])

    def other(word: re.Match[str]) -> str:
        return twenty if word[0].lower() in words.tens else twelve if word[0].lower() in words.teens else next(units)

    return re.sub(r"\w+", other, found[0])
