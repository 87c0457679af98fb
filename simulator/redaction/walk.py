"""Reaches every text inside a model, a dataclass, a named tuple or a collection, whatever fields it has."""

from collections.abc import Callable, Collection, Iterator
from copy import copy
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from operator import is_
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from simulator.spec.secrets import Verbatim

Value = TypeVar("Value")


def with_texts(value: Value, change: Callable[[str, str], str], but: Collection[str] = ()) -> Value:
    """`change` gets each text, and the name of its field. What it does not change stays the same object.

    It never gets an enum, a `Literal`, a `Verbatim` name, a `Path`, a number, or the fields that `but` names.
    """

    def walk(each: Any, key: str, choices: frozenset[object]) -> Any:
        if isinstance(each, str):
            return each if isinstance(each, Enum) or each in choices or (new := change(each, key)) == each else new
        if own := _fields_of(each.__class__):
            before = {name: getattr(each, name) for name in own if name not in but}
            after = {name: walk(item, name, own[name]) for name, item in before.items()}
            changed = {name: item for name, item in after.items() if item is not before[name]}
            return _replaced(each, changed) if changed else each
        if isinstance(each, dict | list | tuple | set | frozenset):
            old = list(each.items() if isinstance(each, dict) else each)
            items = [walk(item, key, choices) for item in old]
            return each if all(map(is_, old, items)) else (dict if isinstance(each, dict) else type(each))(items)
        return each

    result: Value = walk(value, "", frozenset())
    return result


def texts_in(value: object) -> list[str]:
    found: list[str] = []

    def note(text: str, _: str) -> str:
        found.append(text)
        return text

    with_texts(value, note)
    return found


def _replaced(record: Any, changed: dict[str, Any]) -> Any:
    if isinstance(record, BaseModel):
        return record.model_copy(update=changed)
    if isinstance(record, tuple):
        return record._replace(**changed)  # type: ignore[attr-defined]
    record = copy(record)
    for name, item in changed.items():  # it may be frozen, or have fields that its constructor does not take
        object.__setattr__(record, name, item)
    return record


@cache
def _fields_of(kind: Any) -> dict[str, frozenset[object]]:
    """The fields to visit, each with the values that its `Literal` type allows."""
    if issubclass(kind, BaseModel):
        hints = {name: about.rebuild_annotation() for name, about in kind.model_fields.items()}
    elif is_dataclass(kind) or hasattr(kind, "_fields"):
        every = get_type_hints(kind, include_extras=True)
        names = [each.name for each in fields(kind)] if is_dataclass(kind) else kind._fields
        hints = {name: every.get(name) for name in names}
    else:
        return {}
    leaves = {name: list(_leaves(hint)) for name, hint in hints.items()}
    return {
        name: frozenset(choice for leaf in own if get_origin(leaf) is Literal for choice in get_args(leaf))
        for name, own in leaves.items()
        if Verbatim not in own
    }


def _leaves(hint: Any) -> Iterator[Any]:
    yield hint
    for each in get_args(hint):
        yield from _leaves(each)
