"""Makes a written line into what a persona with `habits` says. Its meaning stays the same."""

import re
import unicodedata
from dataclasses import replace
from functools import partial

import numpy as np
import regex

from simulator.audio.dsp.levels import gain
from simulator.audio.samples import samples_in
from simulator.languages import language_for
from simulator.languages.model import HabitWords
from simulator.spec.scenario.persona import Persona
from simulator.speech.cache import stored_clip
from simulator.speech.lines import RenderedLine

_BETWEEN_GROUPS, _SECOND_THOUGHT = " [pause 600ms] ", " [pause 400ms] "
_SHORTEST_FALSE_START_WORDS = 5
_TRAILING_MS, _TRAILING_DB = 1200, -14
_SHORTEST_TRAILING_LINE_MS = 1500  # a short answer that fades is only a quiet one

_LONG_NUMBER = re.compile(
    r"""(?<![0-9A-Za-z$£€¥₹.,:/-])
    (?: \d(?:,?[ ]\d(?!\d)){5,}             # digit by digit
      | \d{3,5}(?:[ ]\d{3,5})+ | \d\d(?:[ ]\d\d){3,}   # in groups
      | \d+(?:-\d+)+ | \d{6,} )
    (?![0-9A-Za-z:/%€-]|[.,]\d)""",
    re.VERBOSE,
)
_NAME = regex.compile(r"(?: (?:Dr|Mr|Mrs|Ms|Sra?|\p{Lu})\.)*(?: (?P<last>\p{Lu}(?!['\u2019]\p{Ll})[\p{L}'\u2019-]+))+")
_DATE_OR_AMOUNT = re.compile(
    r"\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-\d{2,4}|\d{3}-\d{3}|(19|20)\d\d-(19|20)\d\d|[1-9][\d ]*000"
)


def with_habits(text: str, persona: Persona) -> str:
    """The same text always comes out the same."""
    language = language_for(persona.language_code)
    words, currencies = language.habits, language.values.currencies if language.values else ()
    if "groups-digits" in persona.habits:
        text = _LONG_NUMBER.sub(partial(_in_groups, currencies=currencies), text)
    if words and "spells-names" in persona.habits:
        text = _with_the_name_spelled(text, words)
    if words and "corrects-itself" in persona.habits:
        text = _with_a_wrong_day(text, words) or _with_a_false_start(text, words)
    return text


def _in_groups(number: re.Match[str], currencies: tuple[str, ...]) -> str:
    digits = re.sub(r"\D", "", number[0])
    after = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", number.string[number.end() :].lower()))
    is_a_price = regex.match(r" ?(\p{Sc}|円|\L<currencies>(e?s)?\b)", after, currencies=currencies or ["$"])
    if len(digits) < 6 or is_a_price or _DATE_OR_AMOUNT.fullmatch(number[0]):
        return number[0]
    if re.fullmatch(r"\d\d( \d\d)+", number[0]):  # as in France, where each pair is said as a number
        return number[0].replace(" ", _BETWEEN_GROUPS)
    groups = re.split(r", |-|(?<=\d\d) ", number[0])
    if len(groups) in (1, len(digits)):
        groups = re.findall(r"\d{4}" if len(digits) % 4 == 0 else r"\d{4}$|\d{1,3}", digits)
    return _BETWEEN_GROUPS.join(" ".join(group.replace(" ", "")) for group in groups)


def _with_the_name_spelled(text: str, words: HabitWords) -> str:
    if not (found := words.gives_a_name.search(text)) or re.search(r"\b[A-Z]\W+[A-Z]\W+[A-Z]\b", text):
        return text
    if not (name := _NAME.match(text, found.end())):
        return text
    end = name.end()
    return f"{text[:end]}{_SECOND_THOUGHT}{', '.join(filter(str.isalpha, name['last'].upper()))}{text[end:]}"


def _with_a_wrong_day(text: str, words: HabitWords) -> str | None:
    """Only in a line that names one day, so that there is no doubt about which is taken back."""
    days = [day.lower() for day in words.weekdays]
    found = list(re.finditer(f"(?i)(?<![a-z])({'|'.join(days)})(?![a-z'\u2019])", text))
    if len(found) != 1:
        return None
    day = found[0]
    wrong = words.weekdays[days.index(day[0].lower()) - 1]
    return f"{text[: day.start()]}{wrong}{_SECOND_THOUGHT}{words.correction} {text[day.start() :]}"


def _with_a_false_start(text: str, words: HabitWords) -> str:
    start = re.match(r"[^\w\s]?([^\s\d,.!?]+ [^\s\d,.!?\[]+) ", text)
    if not start or len(text.split()) < _SHORTEST_FALSE_START_WORDS:
        return text
    again = text if re.match(r"I\b|\w[A-Z]", text) else text[0].lower() + text[1:]
    return f"{start[1]}{_SECOND_THOUGHT}{words.starts_again} {again}"


def trailing_off(line: RenderedLine, rate: int) -> RenderedLine:
    """Its last words get steadily quieter."""
    if len(line.signal) < samples_in(_SHORTEST_TRAILING_LINE_MS, rate):
        return line
    signal, length = line.signal.copy(), samples_in(_TRAILING_MS, rate)
    signal[-length:] *= np.geomspace(1, gain(_TRAILING_DB), length, dtype=np.float32)
    path, signal = stored_clip(signal)
    return replace(line, path=path, signal=signal)
