"""A tool's name, description and arguments, from any vendor's way of declaring it. Nothing else of it is read."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from simulator.spec.loading.document import listed
from simulator.spec.scenario.tools import TOOL_NAME

_GROUP_KEYS = ("functionDeclarations", "function_declarations")  # Gemini's
_WRAPPERS = ("function", "tool_config")  # OpenAI's chat and Vapi's, and ElevenLabs'
# OpenAI's and most others', Anthropic's, MCP's, Gemini's two, and that of Vapi's apiRequest.
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema", "body")


class ToolArgument(BaseModel):
    type: str = ""
    description: str = ""
    choices: list[str] = []


class ToolSchema(BaseModel):
    name: str
    description: str = ""
    arguments: dict[str, ToolArgument] = {}


def tool_entries(declared: Any) -> Iterator[Any]:
    for entry in listed(declared) if declared else ():
        groups = [entry[key] for key in _GROUP_KEYS if key in _mapping(entry)]
        yield from listed(groups[0]) if groups else [entry]


def tool_in(entry: Any, masked: Callable[[str], str]) -> ToolSchema | None:
    """None if it has no name that a check could use."""

    def text(value: Any) -> str:
        return masked(value) if isinstance(value, str) else ""

    tool = _mapping(entry)
    for key in _WRAPPERS:
        tool = tool | _mapping(tool.get(key))
    if not TOOL_NAME.fullmatch(name := text(tool.get("name"))):
        return None
    arguments = {}
    for key, schema in _properties(tool):
        if TOOL_NAME.fullmatch(text(key)) and not (schema.get("constant_value") or schema.get("dynamic_variable")):
            kind = next((each for each in listed(schema.get("type")) if each not in (None, "null")), "")
            choices = [
                masked(str(each)) for each in listed(schema.get("enum")) if type(each) in (int, float) or text(each)
            ]
            about = text(schema.get("description"))
            arguments[key] = ToolArgument(type=text(kind).lower(), description=about, choices=choices)
    return ToolSchema(name=name, description=text(tool.get("description")), arguments=arguments)


def _properties(tool: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    webhook = _mapping(tool.get("api_schema"))  # ElevenLabs'
    schemas = [*map(tool.get, _SCHEMA_KEYS), webhook.get("request_body_schema"), webhook.get("query_params_schema")]
    for properties in (*(_mapping(each).get("properties") for each in schemas), webhook.get("path_params_schema")):
        yield from ((name, _mapping(schema)) for name, schema in _mapping(properties).items())


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
