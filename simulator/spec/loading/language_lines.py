"""`{{lines.opening}}`: a line from the file of the call's language. It is filled in before any variable."""

import re
from typing import Any

from simulator.languages import all_languages, language_for
from simulator.languages.model import BatteryLines
from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.document import Document, KeyPath, with_each_text
from simulator.spec.loading.templates import texts_with_templates

_LINE = re.compile(r"\{\{\s*lines\.([^{}]*?)\s*\}\}")
_KEYS = BatteryLines.model_fields.keys() - {"code"}


def without_lines(text: str) -> str:
    return _LINE.sub("", text)


def holds_a_line(data: Any) -> bool:
    return any(_LINE.search(text) for _, text in texts_with_templates(data))


def require_known_lines(document: Document) -> None:
    for path, text in texts_with_templates(document.data):
        for key in _LINE.findall(text):
            if key not in _KEYS:
                raise InputError(document.problem(path, unknown("line", key, _KEYS)))
            if path[0] == "persona" or path[:2] == ("matrix", "persona"):
                raise InputError(document.problem(path, "cannot hold a line, since the persona decides its language"))


def with_lines(data: Any, code: str | None, source: Document) -> Any:
    """`data` is a part of `source`, or the values of its variables."""
    language = language_for(code)

    def line(found: re.Match[str]) -> str:
        if language.lines is None:
            known = ", ".join(each.code for each in all_languages() if each.lines)
            message = f"ringtest has no lines in {language.label} for this scenario, only in {known}."
            raise InputError(source.problem((), f"{message} Write a scenario of your own in that language."))
        if found[1] not in _KEYS:  # in a value that the run gave
            raise InputError(source.problem((), unknown("line", found[1], _KEYS)))
        return str(getattr(language.lines, found[1]))

    def fill(_: KeyPath, text: str) -> str:
        return _LINE.sub(line, text)

    return with_each_text(data, "{{", fill)
