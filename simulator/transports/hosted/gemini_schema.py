"""JSON Schema as Gemini's subset of OpenAPI. The Live API has been seen to ignore `parametersJsonSchema`."""

import json
from typing import Any

from simulator.transports.http import found_in

# The fields of its Schema that hold no other schema. A keyword that it does not know fails the whole setup.
_PLAIN_KEYWORDS = (
    *("title", "description", "default", "example", "format", "nullable", "pattern", "required", "propertyOrdering"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_MAX_REFERENCES = 1000  # a few that each name the next twice would make millions


class GeminiSchema:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._references = 0
        self.converted = self._convert(root, ())

    def _convert(self, given: Any, within: tuple[str, ...]) -> dict[str, Any]:
        """`within` has the references that are being written out."""
        if not isinstance(given, dict):
            return {}
        if isinstance(reference := given.get("$ref"), str):
            self._references += 1
            can_follow = reference not in within and self._references <= _MAX_REFERENCES
            named = found_in(self._root, *reference.split("/")[1:]) if can_follow else None
            rest = {key: value for key, value in given.items() if key != "$ref"}
            return self._convert((named if isinstance(named, dict) else {}) | rest, (*within, reference))
        ours: dict[str, Any] = {}
        for part in _listed(given.get("allOf")):
            ours = _both(ours, self._convert(part, within))
        own = {key: given[key] for key in _PLAIN_KEYWORDS if key in given}
        if isinstance(properties := given.get("properties"), dict):
            own["properties"] = {name: self._convert(each, within) for name, each in properties.items()}
        if "items" in given:
            own["items"] = self._convert(given["items"], within)
        choices = [self._convert(each, within) for each in _listed(given.get("anyOf") or given.get("oneOf"))]
        types = [{"type": str(each).upper()} for each in _listed(given.get("type"))]
        return _with_values(_both(ours, _any_of(types) | _any_of(choices) | own), given)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _both(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    both = first | second
    if "properties" in both:
        both["properties"] = first.get("properties", {}) | second.get("properties", {})
    if "required" in both:
        both["required"] = [*_listed(first.get("required")), *_listed(second.get("required"))]
    return both


def _any_of(choices: list[dict[str, Any]]) -> dict[str, Any]:
    real = [each for each in choices if each.get("type") != "NULL"] or choices
    nullable = {"nullable": True} if len(real) < len(choices) else {}
    return ({"anyOf": real} if len(real) > 1 else real[0] if real else {}) | nullable


def _with_values(ours: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Its `enum` holds only text, so other values are named in the description."""
    values = [given["const"]] if "const" in given else _listed(given.get("enum"))
    if not (values := [each for each in values if each is not None]):
        return ours
    if all(isinstance(each, str) for each in values):
        return {"type": "STRING"} | ours | {"enum": values}
    return ours | {"description": f"{ours.get('description', '')} One of {json.dumps(values)}.".strip()}
