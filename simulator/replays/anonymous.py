"""Replaces the digits and e-mail addresses in what a caller said. No stand-in is derived from what it replaces."""

import itertools
import re

import regex

_ADDRESS = "caller@example.com"
_SPOKEN_STAND_IN = "caller at example dot com"
STAND_INS = (_ADDRESS, _SPOKEN_STAND_IN)

# Every repeat is bounded, since the text may be anybody's upload.
_WRITTEN_ADDRESS = re.compile(r"[\w.+-]{1,64}\s?@\s?[\w-]{1,64}(?:\.[\w-]{1,64}){0,5}")
_WITHOUT_ITS_AT = re.compile(r"(?i)(?<![\w@.-])(?:[\w-]{1,64}\.){1,8}(?:com|org|net|edu|gov|io|co|uk|de|fr|ca|au|in)\b")
_JOINS = r"(?:\s(?:dot|underscore|dash|hyphen)\s|[._-])"
_SPOKEN_DOMAIN = re.compile(
    rf"(?i)\bat[\s,.]{{1,3}}\w{{1,64}}(?:{_JOINS}\w{{1,64}}){{0,5}}(?:\sdot\s|\.)[a-z]{{2,10}}\b(?<!\.m)"
)
_NAME_BEFORE_IT = regex.compile(rf"(?ri)(?:\b\w[ -]){{0,40}}\w{{1,64}}(?:{_JOINS}\w{{1,64}}){{0,8}}[\s,.]{{1,3}}")
_UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_ORDINALS = "third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|\\w+teenth|twentieth|thirtieth"
_NUMBER_WORD = "|".join(["zero", *_TEENS, *_TENS, *_UNITS])
_NUMBER_WORDS = re.compile(rf"(?i)\b(?:{_NUMBER_WORD})(?:[\s,-]+(?:{_NUMBER_WORD}|oh))*\b")
_DIGITS = re.compile(
    r"(?i)(?P<day>\b\d\d?(?:st|nd|rd|th)\b)|(?P<year>\b(?:19|20)\d\d\b)|\d(?:[\s,.:/()-]{0,3}(?!\b(?:19|20)\d\d\b)\d)*"
)


def anonymised(text: str) -> str:
    text = _WRITTEN_ADDRESS.sub(_ADDRESS, text)
    for domain in reversed(list(_SPOKEN_DOMAIN.finditer(text))):
        name = _NAME_BEFORE_IT.match(text, 0, domain.start())
        text = text[: name.start() if name else domain.start()] + _SPOKEN_STAND_IN + text[domain.end() :]
    text = _WITHOUT_ITS_AT.sub(_ADDRESS, text)
    text = re.sub(rf"(?i)\b(?:{_ORDINALS})\b", "twelfth", text)
    return _NUMBER_WORDS.sub(_other_words, _DIGITS.sub(_other_digits, text))


def other_keys(keys: str) -> str:
    """A lone key is a choice from a menu, and the call goes elsewhere without it."""
    return keys if len(keys) == 1 else _counted(keys)


def _counted(text: str) -> str:
    digits = itertools.cycle("1234567890")
    return re.sub(r"\d", lambda _: next(digits), text)


def _other_digits(found: re.Match[str]) -> str:
    return "12th" if found["day"] else "1990" if found["year"] else _counted(found[0])


def _other_words(found: re.Match[str]) -> str:
    if found[0].lower() == "one":  # as in "that one"
        return found[0]
    units = itertools.cycle(_UNITS if re.search(r"\W", found[0]) else ["two"])

    def other(word: re.Match[str]) -> str:
        return "twenty" if word[0].lower() in _TENS else "twelve" if word[0].lower() in _TEENS else next(units)

    return re.sub(r"\w+", other, found[0])
