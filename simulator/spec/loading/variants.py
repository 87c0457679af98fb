"""`vars` and `matrix`: one document stands for a call with each combination of values. Templates run no code."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.document import Document, KeyPath, key_of, weight_of_text, with_each_text
from simulator.spec.loading.language_lines import holds_a_line, require_known_lines, with_lines, without_lines
from simulator.spec.loading.templates import (
    NAME,
    Template,
    field_of,
    filled,
    is_text,
    templates_in,
    texts_with_templates,
)
from simulator.spec.readers import worded

MAX_CALLS = 100_000
MAX_VALUES_IN_ALL = 1_000_000  # over all combinations, each of which is validated, rendered and stored
MAX_FILLED_CHARACTERS = 100_000
SETTINGS = ("persona", "noise", "network", "echo")  # dimensions that replace a key of the scenario

_FILE_KEYS = ("audio", "sound", "bed", "voice", *SETTINGS)


@dataclass
class Allowance:
    """How many more values the matrices of a run may expand to."""

    values: int = MAX_VALUES_IN_ALL
    repeat: int = 1  # of the run, which each combination counts for

    def require_calls(self, combinations: int, document: Document) -> None:
        """Checked before the combinations are expanded, which takes 5 s for each 10,000."""
        if combinations > 1 and (calls := combinations * self.repeat) > MAX_CALLS:
            repeated = f" with a repeat of {self.repeat:,}" * (self.repeat > 1)
            message = f"makes {calls:,} calls{repeated}, and the limit is {MAX_CALLS:,}"
            raise InputError(document.problem(("matrix",), message))

    def require(self, values: int, document: Document) -> None:
        if values > self.values:
            message = f"expands to more than the limit of {MAX_VALUES_IN_ALL:,} values. Split it over several runs."
            raise InputError(document.problem(("matrix",), message))

    def spend(self, values: int, document: Document) -> None:
        self.require(values, document)
        self.values -= values


def variables_of(document: Document) -> set[str]:
    """The variables that a run may set. The document must have been expanded without error."""
    return _variables_used(document.data) | {*(document.data.get("matrix") or ()), *_sent_to_hooks(document.data)}


def variables_naming_files(document: Document) -> set[str]:
    """Whoever sets one of these chooses a file to be read, or a voice."""
    texts = [text for path, text in texts_with_templates(document.data) if key_of(path) in _FILE_KEYS]
    return {*SETTINGS, *_variables_used(texts)}


def _has_hooks(data: dict[str, Any]) -> bool:
    return bool(data.get("setup") or data.get("verify"))


def _sent_to_hooks(data: dict[str, Any]) -> dict[str, Any]:
    return (data.get("vars") or {}) if _has_hooks(data) else {}


def _variables_used(data: Any, *, in_options: bool = False) -> set[str]:
    used: set[str] = set()
    for path, text in texts_with_templates(data):
        with suppress(ValueError):  # filling it in reports that
            templates = templates_in(without_lines(text))
            used |= {each.name for each in templates if not (each.is_secret or (in_options and is_text(path)))}
    return used


def variants_of(
    document: Document,
    given: Mapping[str, str],
    allowance: Allowance,
    without: str | None = None,
    language_of: Callable[[Document], str | None] = lambda _: None,
) -> Iterator[tuple[dict[str, str], Document]]:
    """Yields each combination's params, as results show them, and its document.

    A `given` value overrides the document's own, and narrows a dimension to that value. `without` drops a setting.
    `language_of` is given a combination's persona, as a document with that key or none.
    """
    if not isinstance(document.data, dict):
        yield {}, document
        return
    body = {key: value for key, value in document.data.items() if key not in ("vars", "matrix", without)}
    own, matrix = _vars(document), _matrix(document, body)
    matrix = {name: _narrowed(values, given.get(name)) for name, values in matrix.items() if name != without}
    combinations = math.prod(map(len, matrix.values()))
    allowance.require_calls(combinations, document)
    allowance.require(combinations * _weight(body), document)
    if "{{" in str(body.get("name")):
        raise InputError(document.problem(("name",), "cannot hold a variable. Each call's params tell them apart."))
    require_known_lines(document)
    has_lines = holds_a_line([document.data, dict(given)])
    for choice in itertools.product(*map(enumerate, matrix.values())):
        chosen = dict(zip(matrix, choice, strict=True))
        settings = {name: value for name, (_, value) in chosen.items() if name in SETTINGS}
        values = {**own, **given, **{name: value for name, (_, value) in chosen.items() if name not in SETTINGS}}
        source = document.moved({name: ("matrix", name, chosen[name][0]) for name in settings})
        params = {name: label_of(value) for name, (_, value) in chosen.items()}
        fixed = values.keys() - (own.keys() - given.keys() - chosen.keys())
        whole = body | settings
        if has_lines:
            who = _filled({key: whole[key] for key in whole.keys() & {"persona"}}, values, fixed, source)
            whole, values, params = with_lines([whole, values, params], language_of(source.part(who)), source)
        whole = _filled(whole, values, fixed, source) | ({"vars": values} if _has_hooks(body) else {})
        allowance.spend(_weight(whole), document)
        yield params, source.part(whole)


def _narrowed(values: list[Any], given: str | None) -> list[Any]:
    """Picks a dimension's value by its label in results. A noise bed can be picked by its name alone too."""
    if given is None:
        return values
    by_bed = [each for each in values if isinstance(each, dict) and each.get("bed") == given]
    return [each for each in values if label_of(each) == given] or by_bed or [given]


def label_of(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    if "name" in value:
        return str(value["name"])
    if value.keys() == {"bed", "snr_db"}:
        return f"{value['bed']} at {value['snr_db']} dB"
    parts = (
        f"{key}: {{{label_of(each)}}}" if isinstance(each, dict) else f"{key}: {each}" for key, each in value.items()
    )
    return ", ".join(parts) or "none"


def _section(document: Document, key: str, example: str) -> dict[str, Any]:
    section = {} if document.data.get(key) is None else document.data[key]
    if not isinstance(section, dict):
        raise InputError(document.problem((key,), f"must be a mapping, such as {example}"))
    for name in section:
        if not NAME.fullmatch(name):
            raise InputError(document.problem((key, name), "a name is a letter, then letters, digits, _ or -"))
    return section


def _text(document: Document, path: KeyPath, value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        hint = " A list of values belongs in the matrix." if isinstance(value, list) and path[0] == "vars" else ""
        raise InputError(document.problem(path, f"must be one piece of text, or a number.{hint}"))
    if "{{" in without_lines(str(value)):
        raise InputError(document.problem(path, "a variable's value cannot hold another variable"))
    return str(value)


def _vars(document: Document) -> dict[str, str]:
    """A variable with no value is left out, so the run must give it one."""
    section = _section(document, "vars", "{day: Friday}")
    return {name: _text(document, ("vars", name), value) for name, value in section.items() if value is not None}


def _matrix(document: Document, body: dict[str, Any]) -> dict[str, list[Any]]:
    matrix = dict(_section(document, "matrix", "{noise: [cafe, car]}"))
    used = _variables_used([body, matrix])
    for name, values in matrix.items():
        path = ("matrix", name)
        if not isinstance(values, list) or not values:
            raise InputError(document.problem(path, "must be a list of one value or more, such as [one, two]"))
        if name not in {*SETTINGS, *used, *_sent_to_hooks(document.data)}:
            advice = unknown("dimension", name, {*SETTINGS, *used})
            raise InputError(document.problem(path, f'{advice} A variable must be used, as "{{{{{name}}}}}".'))
        if name not in SETTINGS:
            values = matrix[name] = [_text(document, (*path, index), value) for index, value in enumerate(values)]
        seen: set[str] = set()
        for index, label in enumerate(map(label_of, values)):
            if label in seen:
                advice = worded("Use --repeat for that.", page="Ask for more calls for each scenario instead.")
                raise InputError(document.problem((*path, index), f'"{label}" is listed twice. {advice}'))
            seen.add(label)
    return matrix


def _weight(data: Any) -> int:
    if isinstance(data, dict | list):
        return 1 + sum(map(_weight, data.values() if isinstance(data, dict) else data))
    return weight_of_text(str(data))


def _filled(body: dict[str, Any], values: Mapping[str, str], fixed: set[str], source: Document) -> dict[str, Any]:
    """Secrets stay as they are written, and so do the variables that a setup hook may yet give."""
    fixed = fixed | _variables_used(body, in_options=True)

    def is_left(template: Template) -> bool:
        return template.is_secret or (bool(body.get("setup")) and template.name not in fixed)

    def fill(path: KeyPath, text: str) -> str:
        try:
            templates = templates_in(text)
            for template in templates:
                _check_use(template, path, values, is_left=is_left(template))
        except ValueError as error:
            raise InputError(source.problem(path, str(error))) from None
        if sum(len(values.get(each.name, "")) for each in templates) > MAX_FILLED_CHARACTERS:
            raise InputError(source.problem(path, f"expands to more than {MAX_FILLED_CHARACTERS:,} characters"))
        return filled(text, lambda each: None if is_left(each) else values[each.name], field_of(path))

    whole = dict(with_each_text(body, "{{", fill))
    if isinstance(tools := whole.get("tools"), dict):
        whole["tools"] = {}
        for key, stand_in in tools.items():
            if (name := fill(("tools", key), key).strip() if "{{" in str(key) else key) in whole["tools"]:
                raise InputError(source.problem(("tools", key), f'"{name}" has two stand-ins'))
            whole["tools"][name] = stand_in
    return whole


def _check_use(template: Template, path: KeyPath, values: Mapping[str, str], *, is_left: bool) -> None:
    name = template.name
    if template.is_secret:
        if not is_text(path):
            raise ValueError("a secret can only be said, keyed or listened for")
    elif name in SETTINGS and name not in values:
        raise ValueError(f'"{name}" is a setting, and no variable. Choose another name.')
    elif name not in values and not is_left:
        known = f" These have one: {', '.join(sorted(values))}." if values else ""
        advice = worded(f'Set it under "vars", or with --var {name}=VALUE.', page=f"Add {name}=VALUE to the variables.")
        raise ValueError(f'the variable "{name}" has no value. {advice}{known}')
    elif "{{" in values.get(name, ""):
        raise ValueError(f'the value of "{name}" cannot hold another variable')
