"""Whether some spoken words could be part of a secret. They need not match it, since they may be misheard."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Levenshtein

from simulator.languages import language_for
from simulator.languages.model import RedactionWords
from simulator.redaction.composition import Composition, composition_of
from simulator.redaction.languages import any_language, numbers_of, plain, words_in
from simulator.spec.secrets import Secrets

_MOST_WORDS_FOR_A_NAME = 4
_SPELLED_ALIKE, _SOUNDS_ALIKE, _FAINTLY_ALIKE = 0.6, 0.75, 0.5
_SHORTEST_PIECE = 3
_SPELLINGS = (
    ("^[kg]n|^ng", "n"),
    ("^w[rh]", "w"),
    ("ph", "f"),
    ("gh", ""),
    ("c(?=[eiyzh])|sh|t(?=ion)", "s"),
    ("x", "ks"),
)
_SOUNDS = str.maketrans("bfvwcgqdzjm", "ppppkkktssn", "aeiouyh'")  # as Soundex groups them


def suspicion_of(text: str, secrets: Secrets, code: str | None) -> str | None:
    """The name of the first rule that finds those words suspect. A language with no such rules is never cleared."""
    if (language := language_for(code).redaction) is None:
        return "language"
    if secrets.are_in(text):
        return "secret"
    compositions = [composition_of(value) for value in secrets.values.values()]
    return next((name for name, rule in RULES if any(rule(text, each, language) for each in compositions)), None)


def _counted_words(text: str, language: RedactionWords) -> list[str]:
    return language.no_number.sub("-", " ".join(words_in(text))).split()


def _is_strung_together(words: Sequence[str], doubtful: Collection[str]) -> bool:
    """Words such as "for" and "to" are harmless inside a sentence, but suspect side by side or at its end."""
    marks = [word in doubtful for word in words]
    return any(map(all, pairwise(marks))) or any(marks[-1:])


def _has_a_number(text: str, composition: Composition, language: RedactionWords) -> bool:
    if not composition.has_a_number:
        return False
    words, like_digits = _counted_words(text, language), set(language.like_digits)
    numbers = {*numbers_of(language.code), *numbers_of("en"), *language.more_numbers} - like_digits
    is_long = (word for word in any_language().numbers if len(word) > 4)  # and so no everyday word of another language
    numbers.update(is_long)
    return (
        any(map(str.isnumeric, text))
        or any(numbers & {word, word.removesuffix("s"), word.removesuffix("es")} for word in words if len(word) > 2)
        or any(part in word for word in words for part in any_language().number_parts)
        or _is_strung_together(words, like_digits | any_language().numbers)
    )


def _has_a_date(text: str, composition: Composition, language: RedactionWords) -> bool:
    ordinals = numbers_of(language.code, "ordinal")
    words = _counted_words(text, language) if composition.months else []
    return any(word in any_language().months or word in ordinals or word[:-1] in ordinals for word in words)


def _has_a_spelling(text: str, composition: Composition, language: RedactionWords) -> bool:
    if not composition.words:
        return False
    words, like_letters = words_in(text), set(language.like_letters)
    letters = [word for word in words if len(word) == 1 and word.isalpha() and word not in like_letters]
    capitals = re.search(r"\b(?!OK\b|PIN\b)[A-Z]{2,}\b|\b[A-Z]\W+[A-Z]\b|[^.?!] A\b", text)
    marks = [word in like_letters for word in words]
    is_a_run = any(all(marks[at : at + 3]) for at in range(max(1, len(marks) - 2)))
    is_explained = any(word in like_letters and after == language.as_in for word, after in pairwise(words))
    return bool(letters or capitals or is_explained or any_language().spelling_alphabet & set(words) or is_a_run)


def _has_a_name(text: str, composition: Composition, language: RedactionWords) -> bool:
    """A recogniser seldom gets a rare name right, so any name counts."""
    is_addressed = re.search(r", (?!I\b)[A-Z]\w+(?: [A-Z]\w+)?\W*(?:[.,?!]|$)", text)
    inner = () if language.nouns_have_capitals else regex.findall(r"(?<=\p{L} )\p{Lu}\p{Ll}{2,}", text)
    is_named = any(plain(word) not in (*any_language().months, *language.weekdays) for word in inner)
    has_a_title = any(word in language.titles for word in words_in(text))
    return bool(composition.words and (is_addressed or is_named or has_a_title))


def _sounds_alike(text: str, composition: Composition, language: RedactionWords) -> bool:
    words, common = [word.replace("'", "") for word in words_in(text)], language.common
    wanted = {each for each in (*composition.words, "".join(composition.words)) if len(each) > 1 and each not in common}
    stretches = {
        "".join(words[at : at + length])
        for at in range(len(words))
        for length in range(1, _MOST_WORDS_FOR_A_NAME + 1)
        if not set(words[at : at + length]) <= set(common)
    }
    pieces = [word for word in words if len(word) >= _SHORTEST_PIECE and word not in common]
    return any(
        any(_is_alike(heard, each) for heard in stretches) or any(_is_a_piece(word, each) for word in pieces)
        for each in wanted
    )


def _is_alike(heard: str, wanted: str) -> bool:
    spelled, sound = Levenshtein.normalized_similarity(heard, wanted), _sound_of(wanted)
    sounded = Levenshtein.normalized_similarity(_sound_of(heard), sound)
    if len(sound) < _SHORTEST_PIECE:  # too few consonants to go by
        return spelled >= _SOUNDS_ALIKE or (sounded == 1 and spelled >= 0.5)
    return spelled >= _SPELLED_ALIKE or sounded == 1 or (sounded >= _SOUNDS_ALIKE and spelled >= 0.4)


def sounds_faintly_like_a_secret(heard: str, secrets: Secrets) -> bool:
    """For a word that the recogniser had to guess."""
    sound = _sound_of("".join(words_in(heard)))
    wanted = (_sound_of(word) for value in secrets.values.values() for word in composition_of(value).words)
    return len(sound) > 1 and any(Levenshtein.normalized_similarity(sound, each) >= _FAINTLY_ALIKE for each in wanted)


def _is_a_piece(word: str, wanted: str) -> bool:
    return word in wanted if len(word) > _SHORTEST_PIECE else wanted.startswith(word) or wanted.endswith(word)


def _sound_of(word: str) -> str:
    for spelling, sound in _SPELLINGS:
        word = re.sub(spelling, sound, word)
    return re.sub(r"(.)\1+", r"\1", word.translate(_SOUNDS))


def _announces_a_value(text: str, _: Composition, language: RedactionWords) -> bool:
    return any(language.lead_in.search(" ".join(words_in(each))) for each in re.split(r"[.?!]", text))


RULES: tuple[tuple[str, Callable[[str, Composition, RedactionWords], bool]], ...] = (
    ("number", _has_a_number),
    ("date", _has_a_date),
    ("spelling", _has_a_spelling),
    ("name", _has_a_name),
    ("sound-alike", _sounds_alike),
    ("lead-in", _announces_a_value),
)
