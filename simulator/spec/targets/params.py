"""A target whose address or options a run's variables complete, such as a pull request's preview."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

import regex

from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.loading.document import Document, KeyPath, with_each_text
from simulator.spec.loading.templates import NAME, texts_with_templates
from simulator.spec.readers import worded
from simulator.spec.targets import Target, TargetContext, parse_target

_MAX_VALUE_CHARACTERS = 200
_PARAM = re.compile(rf"\{{\{{\s*({NAME.pattern})\s*\}}\}}")
_STAND_INS = ("1", "15555550100", "+15555550100", "host")  # of which one fits wherever a param may stand
_NOT_FOR_A_RUN = (
    "params",
    "secrets",
    "listen",
    "max_calls",
    "calls_per_second",
    "ca_file",
    "cert_file",
    "key_file",
    "chromium",
)


@dataclass(frozen=True)
class TargetTemplate:
    document: Document
    context: TargetContext
    patterns: dict[str, str]

    @classmethod
    def of(cls, document: Document, context: TargetContext) -> Self | None:
        """None for a target with no params. Only its URL is checked for undeclared ones: vendors use {{}} too."""
        data = {"url": document.data} if isinstance(document.data, str) else document.data
        if not isinstance(data, dict):
            return None
        patterns = data.get("params") or {}
        if not isinstance(patterns, dict) or not all(isinstance(each, str) for each in patterns.values()):
            raise InputError(document.problem(("params",), 'gives a pattern for each name, like {pr: "[0-9]{1,6}"}'))
        for name in set(_PARAM.findall(str(data.get("url")))) - patterns.keys():
            message = f'{unknown("param", name, patterns)} Declare it, like params: {{{name}: "[0-9]+"}}.'
            raise InputError(document.problem(("url",), message))
        used = [(path, name) for path, text in texts_with_templates(data) for name in _PARAM.findall(text)]
        for name, pattern in patterns.items():
            at = ("params", name)
            places = [path for path, each in used if each == name]
            if not places:
                raise InputError(document.problem(at, f'is never used. Write "{{{{{name}}}}}" in the url.'))
            if barred := next((path for path in places if path[0] in _NOT_FOR_A_RUN), None):
                raise InputError(document.problem(barred, "cannot hold a param"))
            try:
                regex.compile(pattern)
            except (regex.error, RecursionError) as error:
                raise InputError(document.problem(at, f"is not a regular expression: {error}")) from None
        return cls(document, context, patterns) if patterns else None

    def with_stand_ins(self) -> Target:
        """For checking its options and reading its limits. It is never dialled."""
        for stand_in in _STAND_INS[1:]:
            with suppress(InputError):
                return self._parsed(dict.fromkeys(self.patterns, stand_in))
        return self._parsed(dict.fromkeys(self.patterns, _STAND_INS[0]))

    def filled(self, variables: Mapping[str, str]) -> Target:
        for name, pattern in self.patterns.items():
            if name not in variables:
                advice = worded(
                    f'Set it with --var {name}=VALUE, or in "vars".', page=f"Add {name}=VALUE to the variables."
                )
                raise _refusal(name, f"the target's param has no value. {advice}")
            if not _fits(value := variables[name], pattern):
                raise _refusal(name, f'"{value[:60]}" does not match the target\'s pattern "{pattern}" in full')
        return self._parsed({name: variables[name] for name in self.patterns})

    def _parsed(self, values: Mapping[str, str]) -> Target:
        def fill(path: KeyPath, text: str) -> str:
            def value(found: re.Match[str]) -> str:
                if (name := found[1]) not in values:
                    return found[0]
                return _in_a_url(name, values[name], text[: found.start()]) if _is_url(path) else values[name]

            return _PARAM.sub(value, text)

        return parse_target(self.document.part(with_each_text(self.document.data, "{{", fill)), self.context)


def _is_url(path: KeyPath) -> bool:
    return str(path[-1]).endswith("url") or path == ("proxy",)


def _fits(value: str, pattern: str) -> bool:
    with suppress(TimeoutError):
        return 0 < len(value) <= _MAX_VALUE_CHARACTERS and bool(regex.fullmatch(pattern, value, timeout=1))
    return False


def _in_a_url(name: str, value: str, before: str) -> str:
    """Even with a loose pattern, a value stays in its own part of the URL. Else it could send our keys elsewhere."""
    if re.search(r"://[^/?]*[/?]", before) and value.strip("."):
        return quote(value, safe="")
    if not re.fullmatch(r"[\w+-]+([.:][\w-]+)*", value, re.ASCII):
        raise _refusal(name, f'"{value[:60]}" cannot stand in that part of a URL')
    return value


def _refusal(name: str, message: str) -> InputError:
    return InputError(Problem(message, field=f"vars.{name}"))
