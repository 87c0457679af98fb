"""Declares the scenario's tools to Gemini."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from simulator.spec.scenario.tools import StandIn, named_stand_ins
from simulator.spec.targets.hosted import GeminiTarget

_REFUSED_KEYWORDS = ("additionalProperties", "$schema")
_PARAMETER_FIELDS = ("parameters", "parametersJsonSchema", "parameters_json_schema")  # of which it takes only one


def with_stand_ins(target: GeminiTarget, stand_ins: Mapping[str, StandIn]) -> list[Any]:
    """A tool that the target declares too keeps whatever its stand-in leaves out."""
    copy = target.model_copy(update={"body": deepcopy(target.body)})
    declared, added = copy.declared_tools, []
    for name, stand_in in named_stand_ins(stand_ins).items():
        if (function := declared.get(name)) is None:
            added.append(function := {"name": name, "description": name})
        if stand_in.description:
            function["description"] = stand_in.description
        if stand_in.parameters is not None:
            for key in _PARAMETER_FIELDS:
                function.pop(key, None)
            if stand_in.parameters.get("properties"):  # it refuses an object with none
                function["parameters"] = _schema({"type": "object"} | stand_in.parameters)
    tools = copy.body.get("tools")
    return [*(tools if isinstance(tools, list) else ()), *([{"functionDeclarations": added}] if added else ())]


def _schema(schema: Any) -> Any:
    """JSON Schema as Gemini's subset of OpenAPI. The Live API has been seen to ignore `parametersJsonSchema`."""
    if not isinstance(schema, dict):
        return schema
    ours = {key: value for key, value in schema.items() if key not in _REFUSED_KEYWORDS}
    if "type" in ours:
        given = ours.pop("type")
        types = [str(each).upper() for each in (given if isinstance(given, list) else [given])]
        if "NULL" in types and len(types) > 1:
            ours["nullable"], types = True, [each for each in types if each != "NULL"]
        ours |= {"type": types[0]} if len(types) == 1 else {"anyOf": [{"type": each} for each in types]}
    if isinstance(properties := ours.get("properties"), dict):
        ours["properties"] = {name: _schema(each) for name, each in properties.items()}
    if isinstance(choices := ours.get("anyOf"), list):
        ours["anyOf"] = [_schema(each) for each in choices]
    if "items" in ours:
        ours["items"] = _schema(ours["items"])
    return ours
