"""Plain data and where it came from, validated into models with errors that name the line and the field."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from simulator.spec.errors import InputError, Problem, unknown

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)
_Item = TypeVar("_Item")

MAX_PROBLEMS_SHOWN = 10
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # a longer one is an id, and stays text

_CHARACTERS_PER_VALUE = 50
_PLAIN_MESSAGES = {
    "missing": "is required",
    "string_type": "must be text",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a plain number, such as 1.5",
    "float_type": "must be a plain number, such as 1.5",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "list_type": 'must be a list, with a "- " before each item',
    "dict_type": 'must be a mapping of "key: value" lines',
    "model_type": 'must be a mapping of "key: value" lines',
}


def key_error(key: str, message: str) -> PydanticCustomError:
    """An error that a mapping's validator pins on one of its keys."""
    return PydanticCustomError("key", "{message}", {"key": key, "message": message})


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def key_of(path: KeyPath) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def with_each_text(data: Any, marker: str, change: Callable[[KeyPath, str], str], path: KeyPath = ()) -> Any:
    """Applies `change` to each text that holds the marker. It works on parsed data, so no value is read as YAML."""
    if isinstance(data, dict):
        return {key: with_each_text(item, marker, change, (*path, key)) for key, item in data.items()}
    if isinstance(data, list):
        return [with_each_text(item, marker, change, (*path, index)) for index, item in enumerate(data)]
    return change(path, data) if isinstance(data, str) and marker in data else data


def weight_of_text(text: str) -> int:
    """For the limits on what a file expands to, a long text counts as several values."""
    return 1 + len(text) // _CHARACTERS_PER_VALUE


class Unquoted(str):
    """A value that was written without quotes, and so may be meant as a number or a boolean."""


def _typed_as_json(value: Any) -> Any:
    """Converts only JSON's numbers, and true and false in any case, so 0800 and "no" stay text."""
    if isinstance(value, dict):
        return {key: _typed_as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed_as_json(item) for item in value]
    if isinstance(value, Unquoted):
        is_typed = value.lower() in ("true", "false") or JSON_NUMBER.fullmatch(value)
        return json.loads(value.lower()) if is_typed else str(value)
    return value


def _as_json_text(value: Any) -> Any:
    return json.dumps(_typed_as_json(value)) if isinstance(value, dict | list) else value


OneOrMore = Annotated[list[_Item], BeforeValidator(listed)]  # a single value may be written without its list
# For what is passed on to another program, where no field of ours knows the types.
JsonObject = Annotated[dict[str, Any], BeforeValidator(_typed_as_json)]
JsonValue = Annotated[Any, BeforeValidator(_typed_as_json)]
JsonText = Annotated[str, BeforeValidator(_as_json_text, json_schema_input_type=Any)]


class Strict(BaseModel):
    """A model that refuses unknown keys, and suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, serialize_by_alias=True)

    shorthand: ClassVar[str | None] = None  # the key whose value may be written in place of the whole mapping

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if cls.shorthand and isinstance(data, str | list):
            return {cls.shorthand: data}
        known = cls.known_keys()
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise key_error(key, unknown("key", key, known))
        return data

    @classmethod
    def known_keys(cls) -> frozenset[str]:
        return frozenset(about.alias or name for name, about in cls.model_fields.items())


@dataclass(frozen=True)
class Document:
    data: Any
    name: str = ""
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    blanks: tuple[KeyPath, ...] = ()  # keys with nothing at all written after them
    prefix: KeyPath = ()  # where the data sits in a larger document
    homes: Mapping[str | int, KeyPath] = field(default_factory=dict)  # where a matrix gave a key its value

    def part(self, data: Any, *path: str | int) -> "Document":
        return replace(self, data=data, prefix=(*self.prefix, *path))

    def moved(self, homes: Mapping[str | int, KeyPath]) -> "Document":
        return replace(self, homes=homes)

    def parse(self, model: type[Model], context: object = None) -> Model:
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as error:
            raise InputError(*map(self._explain, error.errors()[:MAX_PROBLEMS_SHOWN])) from None

    def problem(self, path: KeyPath, message: str) -> Problem:
        path = (*self.prefix, *(self.homes.get(path[0], path[:1]) if path else ()), *path[1:])
        name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
        while path and path not in self.lines:
            path = path[:-1]
        return Problem(message, f"{self.name}:{self.lines[path]}" if self.lines else self.name, name)

    def _explain(self, error: ErrorDetails) -> Problem:
        # pydantic puts the tag of a union's member in the path. Ours are written <tag>.
        path = tuple(key for key in error["loc"] if not str(key).startswith("<") and key != "[key]")
        if error["type"] == "key":
            path = (*path, error["ctx"]["key"])
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if error["input"] is None and error["type"] in _PLAIN_MESSAGES:
            return self.problem(path, f"is empty, and {_PLAIN_MESSAGES[error['type']]}")
        return self.problem(path, _PLAIN_MESSAGES.get(error["type"], message))
