"""Declares the scenario's tools to Gemini."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from simulator.spec.scenario.tools import StandIn, named_stand_ins
from simulator.spec.targets.hosted import GeminiTarget
from simulator.transports.hosted.gemini_schema import GeminiSchema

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
            schema = GeminiSchema({"type": "object"} | stand_in.parameters).converted
            if schema.get("properties"):  # it refuses an object with none
                function["parameters"] = schema
    tools = copy.body.get("tools")
    return [*(tools if isinstance(tools, list) else ()), *([{"functionDeclarations": added}] if added else ())]
