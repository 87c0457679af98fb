"""`{{name}}`, `{{secrets.name}}` and `{{name | digits}}`. A template is plain substitution, and runs no code."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from simulator.spec.document import KeyPath
from simulator.spec.errors import unknown

NAME = re.compile(r"[^\W\d][\w-]*")
STAND_IN = "1234"  # for a value that is not known yet. It can be said, keyed and listened for.

_TEMPLATE = re.compile(r"\{\{([^{}]*)\}\}")
_PARTS = re.compile(rf"\s*(secrets\.)?({NAME.pattern})\s*(?:\|\s*(.*?)\s*)?")
_TEXT_KEYS = frozenset(
    {"say", "interrupt", "backchannel", "aside", "background", "dtmf", "word", "goal", "improvise"}
    | {"contains", "not_contains", "matches", "judge", "rubric"}
)


class Template(NamedTuple):
    name: str
    is_secret: bool = False
    in_digits: bool = False

    def __str__(self) -> str:
        return f"{{{{{'secrets.' * self.is_secret}{self.name}{' | digits' * self.in_digits}}}}}"

    def written(self, value: str, key: str = "") -> str:
        """Its value, as the field of that key needs it."""
        is_a_secret_number = self.is_secret and value.isdigit() and key in ("contains", "not_contains", "matches")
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
    if parts[3] not in (None, "digits"):
        raise ValueError(unknown("filter", parts[3], ["digits"]))
    return Template(parts[2], bool(parts[1]), bool(parts[3]))


def templates_in(text: str) -> list[Template]:
    """Raises ValueError for one that is miswritten."""
    return [_parsed(found) for found in _TEMPLATE.finditer(text)]


def filled(text: str, value_of: Callable[[Template], str | None], key: str = "") -> str:
    """One with no value is left as it is."""

    def substitute(found: re.Match[str]) -> str:
        value = value_of(template := _parsed(found))
        return str(template) if value is None else template.written(value, key)

    return _TEMPLATE.sub(substitute, text)


def with_stand_ins(text: str) -> str:
    """For checking a text whose secrets and setup's variables are filled in later."""
    plain = filled(text, lambda _: STAND_IN)
    if "{{" in plain:
        raise ValueError('holds "{{" with no variable. Write one like "{{day}}".')
    return plain


def key_of(path: KeyPath) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def is_text(path: KeyPath) -> bool:
    """Whether the value there is said, keyed or listened for, and so can be filled in just before a call."""
    return path[:1] == ("steps",) and key_of(path) in _TEXT_KEYS


def texts_with_templates(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from texts_with_templates(item, (*path, key))
    elif isinstance(data, str) and "{{" in data:
        yield path, data


def with_each_text(data: Any, change: Callable[[KeyPath, str], str], path: KeyPath = ()) -> Any:
    """After parsing, so that a value is never read as YAML."""
    if isinstance(data, dict):
        return {key: with_each_text(item, change, (*path, key)) for key, item in data.items()}
    if isinstance(data, list):
        return [with_each_text(item, change, (*path, index)) for index, item in enumerate(data)]
    return change(path, data) if isinstance(data, str) and "{{" in data else data
