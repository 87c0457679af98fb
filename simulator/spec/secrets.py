"""A target's secrets, and the ways in which a whole one can be written."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Annotated, NamedTuple

from simulator.languages import all_languages, number_languages
from simulator.spec.loading.templates import Part, Template, filled

MASK = "***"

# For a field that holds one of ringtest's own names, such as a metric's. Redaction leaves it alone.
Verbatim = Annotated[str, "verbatim"]

_LONG_WORD, _LONGEST_SAID_AS_A_SUM = 6, 6
_WAYS_TO_WRITE = ((True, "matches"), (False, "matches"), (False, "say"), (True, "dtmf"))
_BETWEEN = r"(?:%(?:25)?[0-9A-F]{2}|\[\s*pause[^\]]*\]|&\w{2,4};|\\[nt]|[\W_]){0,8}?"
_SECRET_TEMPLATE = re.compile(r"\{\{secrets\.[^{}]*\}\}")
# These hold any few digits now and then: a call's path or id, an address, a pause, a template, and a random token.
_IDENTIFIER = re.compile(
    r"(?:calls/)?\d{8}-\d{6}-[0-9a-f]{8}(?:-\d+(?:\.\d+)?(?:-control)?)?(?:(?:/control)?/[a-z-]+\.[a-z]{2,6}\b)?"
    rf"|\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d{{1,5}})?\b|\[\s*pause[^\]]*\]|{_SECRET_TEMPLATE.pattern}"
    r"|(?P<token>(?<![0-9a-f])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{12,}))"
)


class _Form(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    parts: tuple[Part, ...] = ()  # one for each group of the pattern


@dataclass(frozen=True)
class Secrets:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return bool(self.values)

    def __hash__(self) -> int:
        return hash(frozenset(self.values.items()))

    def are_in(self, text: str) -> bool:
        return bool(self._found_in(text))

    def masked(self, text: str) -> str:
        for _, found in reversed(self._found_in(text)):
            text = text[: found.start()] + MASK + text[found.end() :]
        return text

    def concealed(self, text: str, key: str = "") -> str:
        """Replaces each secret with a template that, in the field named by `key`, expands to the same text."""
        for form, found in reversed(self._found_in(text)):
            text = text[: found.start()] + self._templates_for(form, found, key) + text[found.end() :]
        return text

    def revealed(self, text: str) -> str:
        return _SECRET_TEMPLATE.sub(lambda found: filled(found[0], lambda each: self.values.get(each.name)), text)

    def _templates_for(self, form: _Form, found: re.Match[str], key: str) -> str:
        value, whole = self.values[form.name], (Template(form.name, True), Template(form.name, True, in_digits=True))
        same = next((each for each in whole if each.written(value, key) == found[0]), None)
        if same or key == "goal" or not form.parts:  # a language model has to copy what a goal holds
            return str(same or whole[0])
        pieces: list[Part | str] = []
        for group, part in enumerate(form.parts, 1):
            pieces += filter(None, [found.string[found.end(group - 1) : found.start(group)] if group > 1 else ""])
            ways = [part._replace(style=style) for style in ("lower", "upper", *number_languages())]
            exact = (way for way in (part, *ways) if way.of(value) == found[group])
            alike = (way for way in ways if _letters(way.of(value)) == _letters(found[group]))
            pieces.append(next(exact, None) or next(alike, part))
        return "".join(
            each if isinstance(each, str) else str(Template(form.name, True, part=each)) for each in _joined(pieces)
        )

    def _found_in(self, text: str) -> list[tuple[_Form, re.Match[str]]]:
        """The secrets in a text, in order. Where two overlap, the earlier or longer one is kept."""
        every = [(form, found) for form in self._forms for found in form.pattern.finditer(text)]
        kept: list[tuple[_Form, re.Match[str]]] = []
        identifiers = identifiers_in(text) if every else []
        for form, found in sorted(every, key=lambda each: (each[1].start(), -each[1].end())):
            is_chance = any(_holds_by_chance(each, found) for each in identifiers)
            if not is_chance and not (kept and found.start() < kept[-1][1].end()):
                kept.append((form, found))
        return kept

    @cached_property
    def _forms(self) -> list[_Form]:
        return [form for name, value in self.values.items() for form in _forms_of(name, value)]


def identifiers_in(text: str) -> list[re.Match[str]]:
    return list(_IDENTIFIER.finditer(text))


def _holds_by_chance(identifier: re.Match[str], found: re.Match[str]) -> bool:
    is_inside = identifier.start() <= found.start() and found.end() <= identifier.end()
    return is_inside and len(found[0]) * (2 if identifier["token"] else 1) < len(identifier[0])


def _forms_of(name: str, value: str) -> Iterator[_Form]:
    def compiled(form: str) -> re.Pattern[str]:
        is_inside_other_words = value.isascii() and value.isalpha() and len(value) < _LONG_WORD
        alone = rf"(?:(?<![a-z])|(?<=%[0-9][A-F]))(?:{form})(?=s?(?![a-z]))"
        return re.compile(alone if is_inside_other_words else form, re.IGNORECASE)

    characters = "".join(filter(str.isalnum, value))
    length, is_a_number = len(characters), characters.isdecimal()
    for size in (1, *[2] * (is_a_number and length % 2 == 0), *[length] * (length <= _LONGEST_SAID_AS_A_SUM)):
        if size == 1 or is_a_number:
            parts = tuple(Part(at + 1, at + size) for at in range(0, length, size))
            yield _Form(name, compiled(_BETWEEN.join(f"({_spellings(part, value)})" for part in parts)), parts)
    written = [re.escape(Template(name, True, digits).written(value, key)) for digits, key in _WAYS_TO_WRITE]
    cut_short = [rf"{re.escape(value[:length])}(?=\.\.\.)" for length in range(len(value) - 1, 2, -1)]
    yield _Form(name, compiled("|".join(written + cut_short)))


def _spellings(part: Part, value: str) -> str:
    """A pattern for that part of a secret: as it is, in words, and as a URL, JSON or HTML may escape it."""
    plain = part.of(value)
    ways = {re.escape(plain)}
    for each in {plain.lower(), plain.upper()} if len(plain.upper()) == len(plain.lower()) == 1 else ():
        ways |= {"".join(f"%(?:25)?{byte:02X}" for byte in each.encode()), rf"\\u{ord(each):04x}", f"&#{ord(each)};"}
    for language in number_languages() if plain.isdecimal() else ():
        ways.add(_BETWEEN.join(re.findall(r"\w+", part._replace(style=language).of(value))))
    if plain == "0":
        ways.update(re.escape(zero) for each in all_languages() if each.redaction for zero in each.redaction.zeros)
    return "|".join(sorted(ways, key=lambda way: (-len(way), way)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _joined(pieces: list[Part | str]) -> Iterator[Part | str]:
    """Characters that follow one another in the same case are one part."""
    for style, run in groupby(pieces, lambda each: None if isinstance(each, str) else each.style):
        together = list(run)
        first, last = together[0], together[-1]
        if style in ("", "lower", "upper") and isinstance(first, Part) and isinstance(last, Part):
            yield first._replace(last=last.last)
        else:
            yield from together
