"""`{{name}}`, `{{secrets.name}}` and `{{name | digits}}`. A template is plain substitution, and runs no code."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from simulator.languages import number_languages
from simulator.spec.errors import unknown
from simulator.spec.loading.document import KeyPath, key_of

NAME = re.compile(r"[^\W\d][\w-]*")
STAND_IN = "1234"  # for a value that is not known yet. It can be said, keyed and listened for.

_TEMPLATE = re.compile(r"\{\{([^{}]*)\}\}")
_PARTS = re.compile(rf"\s*(secrets\.)?({NAME.pattern})\s*(?:\|\s*(.*?)\s*)?")
_PART = re.compile(r"part ([1-9]\d?\d?)-(\d{1,3})(?: (\w+))?")
_TEXT_KEYS = frozenset(
    {"say", "interrupt", "backchannel", "aside", "background", "dtmf", "machine", "word", "goal", "improvise"}
    | {"contains", "not_contains", "matches", "judge", "rubric", "heard", "or_says"}
)
_LISTENED_FOR = ("contains", "not_contains", "matches", "heard", "or_says")


class Part(NamedTuple):
    """Some of a secret's letters and digits, counted from 1. A plan uses these to keep its spelling."""

    first: int
    last: int
    style: str = ""  # a case, or the language in which a number is written out

    def __str__(self) -> str:
        return f"part {self.first}-{self.last} {self.style}".strip()

    def of(self, value: str) -> str:
        characters = "".join(filter(str.isalnum, value))[self.first - 1 : self.last]
        if self.style in number_languages() and characters.isdecimal():
            from num2words import num2words

            zeros = len(characters[:-1]) - len(characters[:-1].lstrip("0"))
            return " ".join(num2words(each, lang=self.style) for each in [0] * zeros + [int(characters)])
        return {"lower": characters.lower(), "upper": characters.upper()}.get(self.style, characters)


class Template(NamedTuple):
    name: str
    is_secret: bool = False
    in_digits: bool = False
    part: Part | None = None

    def __str__(self) -> str:
        how = f" | {self.part}" if self.part else " | digits" * self.in_digits
        return f"{{{{{'secrets.' * self.is_secret}{self.name}{how}}}}}"

    def written(self, value: str, key: str = "") -> str:
        """Its value, as the field of that key needs it."""
        if self.part:
            return self.part.of(value)
        is_a_secret_number = self.is_secret and value.isdigit() and key in _LISTENED_FOR
        if not (self.in_digits or is_a_secret_number):  # else "73, 91" would get past a check that forbids 7391
            return re.escape(value) if self.is_secret and key == "matches" else value
        if key == "dtmf":
            return re.sub(r"[^\w*#]", "", value)
        groups = re.findall(r"[^\W_]+", value)
        if key == "matches":
            return r"\W*".join("".join(groups))
        return ", ".join(" ".join(group.upper()) for group in groups)


def _parsed(found: re.Match[str]) -> Template:
    parts = _PARTS.fullmatch(found[1])
    if not parts:
        raise ValueError(f'"{found[0]}" is not a variable. Write one like {{{{day}}}} or {{{{secrets.pin}}}}.')
    part = _PART.fullmatch(parts[3] or "") if parts[1] else None
    if part and part[3] in (None, "lower", "upper", *number_languages()):
        return Template(parts[2], True, part=Part(int(part[1]), int(part[2]), part[3] or ""))
    if parts[3] not in (None, "digits"):
        raise ValueError(unknown("filter", parts[3], ["digits"]))
    return Template(parts[2], bool(parts[1]), bool(parts[3]))


def templates_in(text: str) -> list[Template]:
    """Raises ValueError for one that is miswritten."""
    return [_parsed(found) for found in _TEMPLATE.finditer(text)]


def filled(text: str, value_of: Callable[[Template], str | None], key: str = "") -> str:
    """Fills in the templates of a text. One with no value is left as it is."""

    def substitute(found: re.Match[str]) -> str:
        value = value_of(template := _parsed(found))
        return str(template) if value is None else template.written(value, key)

    return _TEMPLATE.sub(substitute, text)


def with_stand_ins(text: str) -> str:
    """For checking a text whose secrets and setup's variables are filled in later."""
    plain = filled(text, lambda each: STAND_IN[0] * each.part.last if each.part else STAND_IN)
    if "{{" in plain:
        raise ValueError('holds "{{" with no variable. Write one like "{{day}}".')
    return plain


def is_text(path: KeyPath) -> bool:
    """Whether the value there is said, keyed or listened for, and so can be filled in just before a call."""
    is_for_a_rubric = path[2:4] == ("expect", "judge") and key_of(path) in ("facts", "task", "instruction")
    return is_tool_data(path) or (path[:1] == ("steps",) and (key_of(path) in _TEXT_KEYS or is_for_a_rubric))


def is_tool_data(path: KeyPath) -> bool:
    """Whether it is inside a check's `args` or a stand-in's `returns`, where the keys are the user's own."""
    return (path[:1], path[2:4]) == (("steps",), ("expect", "args")) or (path[:1], path[2:3]) == (
        ("tools",),
        ("returns",),
    )


def field_of(path: KeyPath) -> str:
    """The key that decides how a template is written there."""
    return "" if is_tool_data(path) else key_of(path)


def texts_with_templates(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from texts_with_templates(key, (*path, key)) if path == ("tools",) else ()  # a stand-in's name
            yield from texts_with_templates(item, (*path, key))
    elif isinstance(data, str) and "{{" in data:
        yield path, data
