"""JSON Schemas of the files that users write, for their editors. They pass all that ringtest reads, and some more."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from simulator.spec.config.alerts import CHANNEL_KINDS
from simulator.spec.config.backends import BACKEND_KINDS
from simulator.spec.config.hooks import Hook
from simulator.spec.config.models import LanguageModel, Plugin
from simulator.spec.config.schedules import Schedule
from simulator.spec.config.service import ServiceSettings
from simulator.spec.loading.document import Strict, listed
from simulator.spec.loading.variants import SETTINGS
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.targets import TRANSPORTS, Target

_TEXT = {"type": ["string", "number", "boolean"]}  # an editor reads 0800 as a number, and we keep it as it is written
_VARIABLE = {"type": "string", "pattern": r"\{\{|\$\{"}


def _any_of(*schemas: JsonSchemaValue) -> JsonSchemaValue:
    members = [member for each in schemas for member in (each["anyOf"] if each.keys() == {"anyOf"} else [each])]
    return {"anyOf": [member for index, member in enumerate(members) if member not in members[:index]]}


def _by_name(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {"type": ["object", "null"], "additionalProperties": schema}


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return dict(_TEXT)

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().int_schema(schema), _VARIABLE)

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().float_schema(schema), _VARIABLE)

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of({"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}, _VARIABLE)

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().literal_schema(schema), _VARIABLE)

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A default is kept in our own units, which a file does not use."""
        return self.generate_inner(schema["schema"])

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        """A plugin's option of a type that JSON lacks passes any value."""
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tagged_union_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(*map(self.generate_inner, schema["choices"].values()))

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        whole = super().function_before_schema(schema)
        return _any_of(whole["items"], whole) if schema["function"]["function"] is listed else whole

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        model, mapping = cast(type[Strict], schema["cls"]), super().model_schema(schema)
        mapping = {"type": "object", "properties": mapping["properties"], "additionalProperties": False} | {
            "required": [key for key in mapping.get("required", ()) if not _comes_from_elsewhere(model, key)]
        }
        shorthand = getattr(model, "shorthand", None)  # a plugin's option may be any pydantic model
        return _any_of(mapping["properties"][shorthand], mapping) if shorthand else mapping


def _comes_from_elsewhere(model: type[Strict], key: str) -> bool:
    if issubclass(model, Target):
        return key in (*model.environment, "public_url") or (key == "url" and "listen" in model.model_fields)
    return (model, key) == (Scenario, "name")


def _generated(models: Iterable[type[Strict]]) -> tuple[dict[type[Strict], JsonSchemaValue], JsonSchemaValue]:
    """A reference to each, and the definitions."""
    inputs: list[Any] = [(model, "validation", TypeAdapter(model)) for model in dict.fromkeys(models)]
    references, whole = TypeAdapter.json_schemas(
        inputs, ref_template="#/definitions/{model}", schema_generator=_AsWritten
    )
    return {model: reference for (model, _), reference in references.items()}, whole["$defs"]


def _of_a_file(title: str, mapping: JsonSchemaValue, definitions: JsonSchemaValue) -> JsonSchemaValue:
    """Draft 7 is the latest that every editor reads."""
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"ringtest {title}"}
    properties = {"$schema": {"type": "string"}, **mapping["properties"]}
    return head | mapping | {"properties": properties, "definitions": definitions}


def _scenario() -> JsonSchemaValue:
    _, definitions = _generated([Scenario])
    scenario = definitions.pop("Scenario")
    keys, improvise = scenario["properties"], definitions["Improvise"]
    like = {"like": _any_of(_TEXT, {"type": "array", "items": _TEXT})} | definitions["Persona"]["properties"]
    based_on_others = definitions["Persona"] | {"properties": like, "required": ["like"]}
    keys["persona"] = _any_of(_TEXT, keys["persona"], based_on_others)
    for name in ("network", "echo"):
        keys[name] = _any_of({"const": "none"}, keys[name])
    keys["vars"] = _by_name(_any_of(_TEXT, {"type": "null"}))
    keys["history"] = _any_of(keys["history"], {"type": "null"})
    keys["matrix"] = _by_name({"type": "array", "items": _TEXT}) | {
        "properties": {name: {"type": "array", "items": keys[name]} for name in SETTINGS}
    }
    keys["steps"]["items"] = _any_of({"const": "hangup"}, keys["steps"]["items"])
    options = {name: each for name, each in improvise["properties"].items() if name != "improvise"} | {"goal": _TEXT}
    goal = _any_of(_TEXT, {"type": "null"}, definitions.pop("Goal") | {"properties": options, "required": []})
    improvise |= {"properties": options | {"improvise": goal}, "required": ["improvise"]}
    definitions["Hangup"]["required"] = ["hangup"]  # or an empty mapping would pass as one
    return _of_a_file("scenario", scenario, definitions)


def _persona() -> JsonSchemaValue:
    _, definitions = _generated([Persona])
    return _of_a_file("persona", definitions.pop("Persona"), definitions)


def _config(targets: Iterable[type[Target]]) -> JsonSchemaValue:
    kinds: list[Iterable[type[Strict]]] = [list(targets), BACKEND_KINDS.values(), CHANNEL_KINDS.values()]
    others = (Hook, Schedule, ServiceSettings, LanguageModel, Plugin)
    named, definitions = _generated(chain(*kinds, others))
    target, backend, alert = (_any_of(*(named[model] for model in each)) for each in kinds)
    sections = {
        "targets": _by_name(_any_of({"type": "string"}, target)),
        "hooks": _by_name(named[Hook]),
        "backends": _by_name(backend),
        "alerts": _by_name(alert),
        "schedules": _by_name(named[Schedule]),
        "service": _any_of(named[ServiceSettings], {"type": "null"}),
        "judge": named[LanguageModel],
        "improviser": named[LanguageModel],
        "recogniser": named[Plugin],
        "voices": _by_name({"type": ["object", "null"]}),
    }
    return _of_a_file("config", {"type": "object", "properties": sections, "additionalProperties": False}, definitions)


def file_schemas(*, with_plugins: bool = True) -> dict[str, JsonSchemaValue]:
    """By the name of the file that each is published in. A plugin that does not load is left out."""
    transports = TRANSPORTS.survey()[0] if with_plugins else TRANSPORTS.built_in()
    config = _config(model for each in transports.values() for model in each.models)
    return {"scenario.schema.json": _scenario(), "persona.schema.json": _persona(), "config.schema.json": config}
