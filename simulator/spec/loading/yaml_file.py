"""Reads YAML and JSON into plain data, keeping each value's line.

Every scalar stays text, and the field that takes it decides its type. So `say: no` and `say: 0800` are never retyped.
The data is built from libyaml's events as they come, so a file is refused as soon as it passes a limit.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document, KeyPath, Unquoted, weight_of_text
from simulator.spec.loading.yaml_traps import Written, mend_for_syntax, mistyped_line, trap_in, without_curly_quotes

MAX_FILE_BYTES = 1_000_000
MAX_VALUES = 100_000  # counted with aliases expanded, which stops an alias bomb
MAX_DEPTH = 30

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")  # as libyaml counts them
_ESCAPED_PAIR = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_CORE_TAGS = [None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map"))]


def read_document(path: Path) -> Document:
    name = _shown(path)
    text = _read_text(path, name)
    lines = _LINE_BREAK.split(text)
    if mistyped := mistyped_line(lines):
        raise InputError(Problem(mistyped[1], f"{name}:{mistyped[0] + 1}"))
    try:
        return _Reader(name, text, lines).document()
    except yaml.MarkedYAMLError as error:
        line, mend = mend_for_syntax(error, lines)
        raise InputError(Problem(f"not valid YAML: {error.problem}. {mend}", f"{name}:{line + 1}")) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position)
        message = f"holds the control character U+{error.character:04X}. Remove it, if this is a text file."
        raise InputError(Problem(message, f"{name}:{line + 1}")) from None


def _shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _read_text(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", name)) from None
    if len(raw) > MAX_FILE_BYTES:
        raise InputError(Problem("is larger than the limit of 1 MB", name))
    try:
        text = raw.decode(json.detect_encoding(raw))  # YAML allows the same three encodings
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(Problem("is not UTF-8. Save the file as UTF-8.", f"{name}:{line}")) from None
    text = re.sub(r"(?m)^[ \t]++$", "", re.sub(r"\r\n?", "\n", text))
    # JSON writes a character beyond U+FFFF as two escapes, which libyaml refuses.
    return _ESCAPED_PAIR.sub(_joined, text) if text.lstrip().startswith("{") else text


def _joined(escape: re.Match[str]) -> str:
    return escape[0] if len(escape[0]) == 2 else str(json.loads(f'"{escape[0]}"'))


class _Anchored(NamedTuple):
    value: Any
    weight: int
    height: int


class _Reader:
    def __init__(self, name: str, text: str, lines: list[str]) -> None:
        self._name, self._source = name, lines
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._weight = self._deepest = 0
        self._anchors: dict[str, _Anchored] = {}
        self._unused_anchors: dict[str, yaml.Event] = {}
        self._lines: dict[KeyPath, int] = {}
        self._blanks: list[KeyPath] = []

    def document(self) -> Document:
        data = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent) or _is_blank(event):
                continue
            if self._lines:
                raise self._error(event, 'a second document begins here. Keep one in each file, with no "---" inside.')
            data = self._value(event, (), event)
        for name, event in self._unused_anchors.items():
            raise self._error(event, f'YAML reads "&{name}" as an anchor. Put the text in double quotes.')
        if isinstance(data, dict):
            data.pop("$schema", None)  # it is for an editor
        return Document(data, self._name, self._lines, tuple(self._blanks))

    def _value(self, event: Any, path: KeyPath, placed_at: Any, before: Written | None = None) -> Any:
        self._lines[path] = placed_at.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event, path)
        if event.tag not in _CORE_TAGS:
            raise self._error(event, 'YAML reads a leading "!" as a tag. Put the text in double quotes.')
        weight_before, deepest_before, self._deepest = self._weight, self._deepest, 0
        self._count(event, weight_of_text(getattr(event, "value", "")), len(path))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, path, before)
        else:
            value = (self._sequence if isinstance(event, yaml.SequenceStartEvent) else self._mapping)(event, path)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._weight - weight_before, self._deepest - len(path))
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _aliased(self, event: Any, path: KeyPath) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f'YAML reads "*{event.anchor}" as an alias. Put the text in double quotes.')
        self._unused_anchors.pop(event.anchor, None)
        value, weight, height = self._anchors[event.anchor]
        self._count(event, weight, len(path) + height)
        return value

    def _count(self, event: yaml.Event, weight: int, depth: int) -> None:
        self._weight, self._deepest = self._weight + weight, max(self._deepest, depth)
        if self._weight > MAX_VALUES:
            raise self._error(event, f"expands to more than the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")

    def _scalar(self, event: Any, path: KeyPath, before: Written | None) -> str | None:
        if trap := trap_in(self._written(event), path, before):
            raise self._error(event, trap)
        if event.anchor and not event.style:
            self._unused_anchors[event.anchor] = event
        if event.style:
            return str(event.value)
        if _is_blank(event):
            self._blanks.append(path)
        if event.value in ("", "~", "null"):
            return None
        text = without_curly_quotes(event.value)
        return Unquoted(text) if text == event.value else text

    def _sequence(self, start: Any, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        before = None
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items)), event, before))
            before = self._written(event) if start.flow_style and isinstance(event, yaml.ScalarEvent) else None
        return items

    def _mapping(self, start: Any, path: KeyPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, in_braces=start.flow_style)
            if key in own:
                first = self._lines[(*path, key)]
                raise self._error(event, f'"{key}" is already set on line {first}. Keep one of them.')
            own[key] = self._value(next(self._events), (*path, key), event)
            if key == "<<":
                for base in bases if isinstance(bases := own.pop(key), list) else [bases]:
                    if not isinstance(base, dict):
                        raise self._error(event, '"<<" merges a mapping, or a list of them')
                    merged = base | merged
        return merged | own

    def _key(self, event: yaml.Event, *, in_braces: bool) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event, "a key must be plain text. Put text that starts with a bracket in quotes.")
        self._count(event, weight_of_text(event.value) - 1, 0)
        if in_braces and not event.style and not self._written(event).is_followed_by(r"\s*:"):
            mend = "Inside braces, put text that holds a comma in quotes, and a space after each key's colon."
            raise self._error(event, f'"{event.value[:60]}" is no key. {mend}')
        return str(event.value if event.style else without_curly_quotes(event.value))

    def _written(self, event: Any) -> Written:
        start, end = event.start_mark, event.end_mark
        return Written(event.value, event.style, self._source[start.line : end.line + 1] or [""], end.column)

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(Problem(message, f"{self._name}:{event.start_mark.line + 1}"))


def _is_blank(event: yaml.Event) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and not event.value
