"""Puts a persona's "um" into its lines."""

import random
import re

from simulator.languages import language_for, section_or_english
from simulator.languages.model import ValueWords
from simulator.spec.scenario.persona import Persona

_SHORTEST_LINE_WORDS = 5


def with_hesitations(text: str, persona: Persona) -> str:
    """The same text always hesitates in the same places: between two plain words, so never in a name or a number."""
    words = text.split(" ")
    if not persona.hesitations or len(words) < _SHORTEST_LINE_WORDS:
        return text
    language = language_for(persona.language_code)
    number = section_or_english(ValueWords, language.code).number
    places = [
        index
        for index in range(2, len(words) - 1)
        if all(re.fullmatch(r"[^\W\d]+", word) and word.islower() for word in words[index - 1 : index + 1])
        and not number.fullmatch(words[index - 1])
    ]
    random.Random(text).shuffle(places)
    chosen: list[int] = []
    for place in places:
        if len(chosen) < round(persona.hesitations * len(words)) and all(abs(place - other) > 2 for other in chosen):
            chosen.append(place)
            words[place - 1] += f", {language.hesitation},"
    return " ".join(words)
