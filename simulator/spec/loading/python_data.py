"""Reads a scenario that is a Python dict into the plain data that a file would give, so that both are checked alike.

Only here can a scenario be given a function. Its data then holds a name, as for a hook of the config file.
"""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from difflib import get_close_matches
from enum import Enum
from itertools import count
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document, KeyPath, Unquoted, weight_of_text
from simulator.spec.loading.yaml_file import MAX_DEPTH, MAX_VALUES

HookFunction = Callable[..., object]

_HOOK_KEYS = (("setup",), ("verify",))
_JSON_KEYS = {"args", "returns", "parameters"}  # in which None is JSON's null


@dataclass(frozen=True)
class DictScenario:
    data: Mapping[str, Any]
    label: str  # names it in errors
    default_name: str
    folder: Path  # that its paths are relative to


def read_dict(scenario: DictScenario, functions: dict[str, HookFunction]) -> Document:
    """Adds its functions to those of the run, each under a name of its own."""
    reader = _DictReader(scenario.label, functions)
    data = reader.value(scenario.data, ())
    data.pop("$schema", None)
    return Document(data, scenario.label, blanks=tuple(reader.blanks))


def takes_the_call(function: HookFunction) -> bool:
    """Raises TypeError if it needs more. A parameter with a default keeps it, as in `lambda day=day: ...`."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # as for some that are written in C
        return False
    try:
        signature.bind()
    except TypeError:
        signature.bind(None)
        return True
    first = next(iter(signature.parameters.values()), None)
    return first is not None and (first.kind is first.VAR_POSITIONAL or first.name == "call")


class _DictReader:
    def __init__(self, label: str, functions: dict[str, HookFunction]) -> None:
        self._source, self._functions = Document(None, label), functions
        self._weight = 0
        self.blanks: list[KeyPath] = []

    def value(self, value: object, path: KeyPath) -> Any:
        self._weight += weight_of_text(value) if isinstance(value, str) else 1
        if self._weight > MAX_VALUES:
            raise self._error((), f"expands to more than the limit of {MAX_VALUES:,} values")
        if len(path) > MAX_DEPTH:
            raise self._error(path[:2], f"holds itself, or is nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(value, Mapping):
            return self._mapping(value, path)
        if isinstance(value, list | tuple):
            return [self.value(item, (*path, index)) for index, item in enumerate(value)]
        if value is None:
            if _JSON_KEYS.isdisjoint(path):
                self.blanks.append(path)
            return None
        return self._hook(value, path) if callable(value) else self._scalar(value, path)

    def _mapping(self, mapping: Mapping[object, object], path: KeyPath) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for key, item in mapping.items():
            if not isinstance(key, str | int):
                raise self._error(path, f"a key must be text, not {type(key).__name__}")
            if (name := str(self._scalar(key, path))) in data:
                raise self._error((*path, name), "is set twice. Keep one of them.")
            data[name] = self.value(item, (*path, name))
        return data

    def _scalar(self, value: object, path: KeyPath) -> str:
        """As in a file, it becomes text, and the field that takes it decides its type."""
        match value:
            case Enum():
                return self._scalar(value.value, path)
            case str():
                return str(value)
            case os.PathLike():
                return os.fsdecode(value)
            case bool():
                return Unquoted(str(value).lower())
            case Integral():
                return Unquoted(int(value))
            case Real() | Decimal():
                if not math.isfinite(value):
                    raise self._error(path, f"must be a plain number, not {value}")
                return Unquoted(_in_digits(float(value)))
            case timedelta():
                return f"{_in_digits(value / timedelta(milliseconds=1))}ms"
        raise self._error(path, f"must be text, a number, a list or a dict, not {type(value).__name__}")

    def _hook(self, function: HookFunction, path: KeyPath) -> str:
        if path not in _HOOK_KEYS:
            close = get_close_matches(str(path[0]), [key for (key,) in _HOOK_KEYS], 1) if len(path) == 1 else []
            advice = f'Did you mean "{close[0]}"?' if close else 'Only "setup" and "verify" can.'
            raise self._error(path, f"cannot be a function. {advice}")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise self._error(path, "is a generator, so its body would never run. Use return in place of yield.")
        try:
            takes_the_call(function)
        except TypeError:
            advice = "Pass it anything else through a closure or functools.partial."
            raise self._error(path, f"must take one argument, the call, or none. {advice}") from None
        own = getattr(getattr(function, "func", function), "__name__", "")
        stem = f"{own if own.isidentifier() else path[0]}()"
        names = (stem if number == 1 else f"{stem} #{number}" for number in count(1))
        return next(name for name in names if self._functions.setdefault(name, function) is function)

    def _error(self, path: KeyPath, message: str) -> InputError:
        return InputError(self._source.problem(path, message))


def _in_digits(number: float) -> str:
    """With no exponent, which a file's numbers cannot have."""
    return format(Decimal(repr(number)), "f")
