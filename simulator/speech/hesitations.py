"""Puts a persona's "um" into its lines."""

import random
import re
from itertools import pairwise

import regex

from simulator.languages import language_for, section_or_english
from simulator.languages.model import Language, ValueWords
from simulator.spec.scenario.persona import Persona

_SHORTEST_LINE_WORDS = 5
_UNSPACED_WORD = regex.compile(r"(?s)\p{Hiragana}+|\P{Hiragana}+")  # Japanese has its particles in hiragana


def with_hesitations(text: str, persona: Persona) -> str:
    """The same text always hesitates in the same places: between two plain words, so never in a name or a number."""
    language = language_for(persona.language_code)
    space, comma = (" ", ",") if language.has_spaces else ("", "\u3001")
    words = text.split(" ") if language.has_spaces else _UNSPACED_WORD.findall(text)
    if not persona.hesitations or len(words) < _SHORTEST_LINE_WORDS:
        return text
    pairs = enumerate(pairwise(words[1:-1]), start=2)
    places = [index for index, (before, after) in pairs if _may_hesitate_between(before, after, language)]
    random.Random(text).shuffle(places)
    chosen: list[int] = []
    for place in places:
        if len(chosen) < round(persona.hesitations * len(words)) and all(abs(place - other) > 2 for other in chosen):
            chosen.append(place)
            words[place - 1] += f"{comma}{space}{language.hesitation}{comma}"
    return space.join(words)


def _may_hesitate_between(before: str, after: str, language: Language) -> bool:
    if language.sentences and (plain := language.sentences.hesitates_after):  # there is no capital to mark a name
        return bool(plain.fullmatch(before)) and after[:1].isalpha()
    is_plain = all(re.fullmatch(r"[^\W\d]+", word) and word.islower() for word in (before, after))
    return is_plain and not section_or_english(ValueWords, language.code).number.fullmatch(before)
