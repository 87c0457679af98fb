"""Plain data and where it came from, validated into models with errors that name the line and the field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from simulator.spec.errors import InputError, Problem, unknown

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

MAX_PROBLEMS_SHOWN = 10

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
    """For a field that takes one value or a list of them."""
    return value if isinstance(value, list) else [value]


class Strict(BaseModel):
    """A model that refuses unknown keys, and suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise key_error(key, unknown("key", key, cls.model_fields))
        return data


@dataclass(frozen=True)
class Document:
    data: Any
    name: str = ""
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    prefix: KeyPath = ()  # where the data sits in a larger document

    def part(self, data: Any, *path: str | int) -> "Document":
        return Document(data, self.name, self.lines, (*self.prefix, *path))

    def parse(self, model: type[Model], context: object = None) -> Model:
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as error:
            raise InputError(*map(self._explain, error.errors()[:MAX_PROBLEMS_SHOWN])) from None

    def problem(self, path: KeyPath, message: str) -> Problem:
        path = (*self.prefix, *path)
        name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
        while path and path not in self.lines:
            path = path[:-1]
        return Problem(message, f"{self.name}:{self.lines[path]}" if self.lines else self.name, name)

    def _explain(self, error: ErrorDetails) -> Problem:
        # pydantic puts the tag of a union's member in the path. Ours are written <tag>.
        path = tuple(key for key in error["loc"] if not str(key).startswith("<"))
        if error["type"] == "key":
            path = (*path, error["ctx"]["key"])
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if error["input"] is None and error["type"] in _PLAIN_MESSAGES:
            return self.problem(path, f"is empty, and {_PLAIN_MESSAGES[error['type']]}")
        return self.problem(path, _PLAIN_MESSAGES.get(error["type"], message))
