"""Reads YAML and JSON into plain data, keeping each value's line.

Every scalar stays text, and the field that takes it decides its type. So `say: no` and `say: 0800` are never retyped.
The data is built from libyaml's events as they come, so a file is refused as soon as it passes a limit.
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document, KeyPath, Unquoted, listed, weight_of_text
from simulator.spec.loading.text_file import read_text
from simulator.spec.loading.yaml_traps import ODD_INDENT, trap_in, without_curly_quotes

MAX_FILE_BYTES = 1_000_000
MAX_VALUES = 100_000  # counted with aliases expanded, which stops an alias bomb
MAX_DEPTH = 30

_JSON_ESCAPES = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)
_CORE_TAGS = [None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map"))]
_ADVICE = {  # by libyaml's words for the problem
    "any token": "Indent with spaces, not tabs. Remove a Markdown fence. Put text that starts with a symbol in quotes.",
    "escape|hexdecimal": "Put text that holds a backslash in single quotes.",
    "mapping values": (
        "Check the indentation, and put text that holds a colon in double quotes. Curly quotes do not count. "
        'A comment begins with "#".'
    ),
    "": "Check this line's indentation, quotes, brackets and colon.",
}


def read_document(path: Path) -> Document:
    name = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    # libyaml refuses a tab on a blank line, and the two escapes with which JSON writes an emoji.
    text = re.sub(r"(?m)^[ \t]++(?=\r?$)", "", read_text(path, MAX_FILE_BYTES, name))
    if text.lstrip().startswith("{"):
        text = _JSON_ESCAPES.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)
    try:
        return _YamlReader(name, text).document()
    except yaml.MarkedYAMLError as error:
        is_unclosed = re.search("quoted scalar|flow|simple key", error.context or "")
        line = min((error.context_mark if is_unclosed else error.problem_mark).line, text.count("\n"))
        advice = next(advice for words, advice in _ADVICE.items() if re.search(words, error.problem))
        message = f"not valid YAML: {error.problem}. {advice}"
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position)
        message = f"holds the control character U+{error.character:04X}. Remove it, if this is a text file."
    raise InputError(Problem(message, f"{name}:{line + 1}"))


class _YamlReader:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._source = name, [*text.splitlines(), "", ""]  # the last event lies past the end
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._weight = 0
        self._anchors: dict[str, Any] = {}
        self._unused_anchors: dict[str, yaml.Event] = {}
        self._lines: dict[KeyPath, int] = {}
        self._blanks: list[KeyPath] = []

    def document(self) -> Document:
        for number, line in enumerate(self._source, 1):
            if ODD_INDENT.match(line):
                message = "holds a no-break or zero-width space. Type a plain one."
                raise InputError(Problem(message, f"{self._name}:{number}"))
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

    def _value(self, event: Any, path: KeyPath, placed_at: Any) -> Any:
        self._lines[path] = placed_at.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f'YAML reads "*{event.anchor}" as an alias. Put the text in double quotes.')
            self._unused_anchors.pop(event.anchor, None)
            self._check_limits(event, self._anchors[event.anchor], len(path))
            return self._anchors[event.anchor]
        if event.tag not in _CORE_TAGS:
            raise self._error(event, 'YAML reads a leading "!" as a tag. Put the text in double quotes.')
        self._check_limits(event, getattr(event, "value", ""), len(path))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, path)
        else:
            value = self._sequence(path) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(event, path)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _check_limits(self, event: yaml.Event, value: Any, depth: int) -> None:
        self._weight += weight_of_text(value) if isinstance(value, str) else 1
        if self._weight > MAX_VALUES:
            raise self._error(event, f"expands to more than the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(value, dict):
            self._weight += sum(weight_of_text(key) - 1 for key in value)
        if isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                self._check_limits(event, each, depth + 1)

    def _scalar(self, event: Any, path: KeyPath) -> str | None:
        later_lines = self._source[event.start_mark.line + 1 : event.end_mark.line + 1]
        if trap := trap_in(event.value, event.style, path, later_lines, self._text_after(event)):
            raise self._error(event, trap)
        if event.style:
            return str(event.value)
        if event.anchor:
            self._unused_anchors[event.anchor] = event
        if _is_blank(event):
            self._blanks.append(path)
        if event.value in ("", "~", "null"):
            return None
        text = without_curly_quotes(event.value)
        return Unquoted(text) if text == event.value else text

    def _sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items)), event))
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
                for base in listed(own.pop(key)):
                    if not isinstance(base, dict):
                        raise self._error(event, '"<<" merges a mapping, or a list of them')
                    merged = base | merged
        return merged | own

    def _key(self, event: yaml.Event, *, in_braces: bool) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event, "a key must be plain text. Put text that starts with a bracket in quotes.")
        if in_braces and not event.style and not re.match(r"\s*:", self._text_after(event)):
            advice = "Inside braces, put text that holds a comma in quotes, and a space after each key's colon."
            raise self._error(event, f'"{event.value[:60]}" is no key. {advice}')
        return str(event.value if event.style else without_curly_quotes(event.value))

    def _text_after(self, event: Any) -> str:
        """What follows the event on its last line. It is cut short, since a whole file may be one line."""
        return str(self._source[event.end_mark.line][event.end_mark.column : event.end_mark.column + 200])

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(Problem(message, f"{self._name}:{event.start_mark.line + 1}"))


def _is_blank(event: yaml.Event) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and not event.value
