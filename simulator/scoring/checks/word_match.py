"""Compares what was heard with what was expected, forgiving how a recogniser spells it and nothing else."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, product

import regex
from rapidfuzz.distance import Levenshtein
from text_to_num import alpha2digit

from simulator.languages import language_for, section_or_english
from simulator.languages.model import SentenceWords, ValueWords, rewritten
from simulator.languages.numerals import NumeralReader
from simulator.languages.punctuation import SENTENCE_BREAK

PATTERN_TIMEOUT_S = 2

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_BREAK = ","  # between two numbers that punctuation kept apart
_SHORTEST_CODE = 4
_CHARACTERS_IN_A_WORD = 2
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_JOINER = re.compile("[\u200c\u200d]")  # only changes how Indic letters are drawn
_NUMBER_LIST = re.compile(r"\d+(?:[,;.!?]+ +\d+)+")


def sentences_of(text: str, language: str | None) -> list[str]:
    abbreviation = section_or_english(SentenceWords, language).abbreviation.pattern
    return list(regex.split(rf"(?<!{abbreviation})(?:{SENTENCE_BREAK})", text.strip()))


def last_sentence(text: str, language: str | None) -> str:
    return sentences_of(text, language)[-1]


def words_of(text: str, language: str | None = "en") -> list[str]:
    """Lower case, with no punctuation or accents, and with numbers in digits."""
    return [word for word in _words_and_breaks(text, language) if word != _BREAK]


def _words_and_breaks(text: str, language: str | None) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    own = language_for(language)
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), _JOINER.sub("", text))
    text = rewritten(rewritten(text, own.matching.spellings), own.number_rewrites)
    if own.matching.numerals:
        text = _numeral_reader(own.code).in_digits(text)
    if own.converts_numbers:
        # One clause at a time, or "twenty, one" would be 21.
        text = "".join(alpha2digit(clause, own.code, 0) for clause in re.split(r"([,;.!?] )", text))
    text = rewritten(text, own.matching.rewrites)
    text = regex.sub(r"(?<=\p{Latin})\p{Mn}+", "", unicodedata.normalize("NFD", text))
    text = _NUMBER_LIST.sub(_kept_apart, unicodedata.normalize("NFC", text))
    found = regex.findall(rf"(?V1)\d+|\0|{_UNSPACED}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+", text)
    return [word.replace("\0", _BREAK) for word in found]


@lru_cache
def _numeral_reader(language: str) -> NumeralReader:
    return NumeralReader(language_for(language))


def word_count(text: str) -> float:
    """As written. In a script with no spaces, it is an estimate."""
    unspaced = len(regex.findall(_UNSPACED, text))
    spaced = regex.sub(rf"{_UNSPACED}[^\s\p{{Latin}}\d]*", " ", text)
    return len(spaced.split()) + unspaced / _CHARACTERS_IN_A_WORD


def _kept_apart(numbers: re.Match[str]) -> str:
    """ "For 2, 7 p.m." is two numbers. A code that is read out, "4, 8, 2, 1" or "555, 0100", is one."""
    groups = re.findall(r"\d+", numbers[0])
    lengths = [len(group) for group in groups]
    is_dictated = (len(groups) > 2 and max(lengths) == 1) or min(lengths) > 2
    return " ".join(groups) if is_dictated else " \0 ".join(groups)


def contains(heard: str, wanted: str, language: str | None = "en") -> bool:
    sought = words_of(wanted, language)
    if re.search(r"\b\d\d? [0-5]\d\b", " ".join(sought)):  # Whisper may write "seven thirty" as 7.30 or $7.30
        heard = re.sub(r"\$?\b(\d\d?)\.([0-5]\d)\b", r"\1:\2", heard)
    words = _words_and_breaks(heard, language)
    if _occurs(words, sought, language):
        return True
    # Recognisers add, drop and swap articles. In "plan A" or "the 7", it is the point.
    articles = language_for(language).matching.articles
    bare = _without_articles(sought, articles)
    is_optional = bool(articles) and len(bare) > 1 and sought[-1] not in articles
    return is_optional and _occurs(_without_articles(words, articles), bare, language)


def contains_exactly(heard: str, wanted: str, language: str | None) -> bool:
    """Forgives case, punctuation, spaces and how a number is written, and no misspelling."""
    words, sought = _words_and_breaks(heard, language), words_of(wanted, language)
    whole, values = "".join(sought), section_or_english(ValueWords, language)
    if whole.isdigit() and len(whole) >= _SHORTEST_CODE:  # it may be grouped in any way: "60, 52, 24", "605.224"
        unbroken = (word for word in words if word not in (_BREAK, values.point))
        if any("".join(run) == whole for _, run in groupby(unbroken, str.isdigit)):
            return True
    return _occurs(words, sought, language, may_slip=False)


def marked(heard: str, wordings: Mapping[str, Sequence[str]], language: str | None = "en") -> list[str]:
    """Its words, with a key in place of any of that key's wordings. The longest wins: "no smoking" over "smoking"."""
    sought = [(mark, words_of(each, language)) for mark, own in wordings.items() for each in own]
    words, found, at = _words_and_breaks(heard, language), [], 0
    while at < len(words):
        fits = ((_end_of_fit(words, at, each, language) or 0, mark) for mark, each in sought if each)
        end, mark = max(fits, default=(0, ""))
        found.append(mark if end else words[at])
        at = end or at + 1
    return found


def sounds_like(heard: str, wanted: str) -> bool:
    """For a long word that a recogniser does not know, and spells as others: "listen-op role" for "lisinopril"."""
    first, second = ("".join(words_of(text)) for text in (heard, wanted))
    if len(second) < 8 or not first or not (first + second).isalpha():
        return False
    consonants = _consonants(second)
    most_slips = 1 if len(consonants) > 5 else 0
    return len(consonants) >= 5 and Levenshtein.distance(_consonants(first), consonants) <= most_slips


def near_miss(heard: str, wanted: str) -> str | None:
    """Words that a recogniser may well have written for those wanted: "pen" or "opin" for "PIN". No number is near."""
    words, sought = words_of(heard), "".join(words_of(wanted))
    lengths = range(1, len(wanted.split()) + 3)
    stretches = (words[start : start + length] for start in range(len(words)) for length in lengths)
    for stretch in stretches if sought.isalpha() else ():
        text = "".join(stretch)
        is_run_together = len(stretch) == 1 and text.endswith(sought) and len(text) <= len(sought) + 2
        is_alike = len(text) >= len(sought) and _consonants(text) == _consonants(sought)
        if is_run_together or is_alike or sounds_like(text, sought):
            return " ".join(stretch)
    return None


def _without_articles(words: Sequence[str], articles: Sequence[str]) -> list[str]:
    """The "a" of seat 12A is no article."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if word not in articles or (len(word) == 1 and before.isdigit())]


def matches(heard: str, pattern: str, language: str | None = "en") -> bool:
    """Raises TimeoutError for a pattern that backtracks without end."""
    forms = [heard, " ".join(regex.findall(r"[\w']+", heard)), " ".join(words_of(heard, language))]
    with suppress(NotImplementedError, OverflowError):
        from num2words import num2words

        code = language_for(language).code
        spelled = re.sub(r"\d{1,9}", lambda number: num2words(int(number[0]), lang=code), forms[-1])
        forms.append(spelled.replace("-", " "))
    if not language_for(language).has_spaces:
        forms += [form.replace(" ", "") for form in forms]
    return any(regex.search(pattern, form, regex.IGNORECASE, timeout=PATTERN_TIMEOUT_S) for form in forms)


def _occurs(words: Sequence[str], sought: Sequence[str], language: str | None, *, may_slip: bool = True) -> bool:
    return any(_end_of_fit(words, start, sought, language, may_slip) is not None for start in range(len(words)))


def _end_of_fit(
    words: Sequence[str], start: int, sought: Sequence[str], language: str | None, may_slip: bool = True
) -> int | None:
    """Where the spaces fall does not matter: "check in" is "check-in", and "4 8 2 1" is "4821"."""
    at, index = start, 0
    while index < len(sought):
        at += index > 0 and words[at : at + 1] == [_BREAK]
        for ours, theirs in product(range(1, min(len(sought) - index, 20) + 1), range(1, min(len(words) - at, 20) + 1)):
            if _is_same(
                "".join(words[at : at + theirs]), "".join(sought[index : index + ours]), may_slip and ours * theirs == 1
            ):
                index, at = index + ours, at + theirs
                break
        else:
            return None
    values = section_or_english(ValueWords, language)
    return None if _runs_on(words, start, start - 1, values) or _runs_on(words, at - 1, at, values) else at


def _runs_on(words: Sequence[str], inside: int, outside: int, values: ValueWords) -> bool:
    """Whether a number goes on beyond the match: 482 is not in "4 8 2 1", nor 7 in 7.5 or 7:30, nor $7 in $7.50."""
    if not 0 <= outside < len(words):
        return False
    last, next_ = words[inside], words[outside]
    beyond = "".join(words[2 * outside - inside : 2 * outside - inside + 1])
    if last in values.currencies:
        return outside > inside and next_.isdigit() and beyond == values.cent
    if not last.isdigit():
        return False
    hours, minutes = (last, next_) if outside > inside else (next_, last)
    is_minutes = len(hours) <= 2 and len(minutes) == 2
    is_a_fraction = next_ == values.point and beyond.isdigit()
    return is_a_fraction or (next_.isdigit() and (len(last) == len(next_) == 1 or is_minutes))


def _is_same(heard: str, wanted: str, may_slip: bool) -> bool:
    """A slip changes a vowel, or how a sound is spelled. Another consonant makes another word: "charged", "changed"."""
    if heard == wanted:
        return True
    shorter, longer = sorted((heard, wanted), key=len)
    if may_slip and len(shorter) >= 4 and shorter.isalpha() and longer in (f"{shorter}s", f"{shorter}es"):
        return True  # a telephone line barely carries an "s"
    if not may_slip or min(len(heard), len(wanted)) < 6 or not (heard + wanted).isalpha():
        return False
    return _consonants(heard) == _consonants(wanted) and Levenshtein.distance(heard, wanted) <= 1 + (len(wanted) > 8)


def _consonants(word: str) -> str:
    sounds = word.removesuffix("s").replace("ph", "f").translate(str.maketrans("cqz", "kks"))
    return sounds[:1] + re.sub(r"(.)\1+", r"\1", re.sub("[aeiouy]", "", sounds[1:]))
