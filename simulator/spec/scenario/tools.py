"""Stand-ins for the agent's tools, and the values that a check on a tool call takes."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simulator.spec.loading.document import JsonObject, JsonValue, Strict, key_error
from simulator.spec.loading.templates import with_stand_ins
from simulator.spec.units import Milliseconds

MAX_TOOLS = 128  # as many as OpenAI's models take

TOOL_NAME = re.compile(r"\w[\w.:-]{0,127}")
ANY_OTHER_TOOL = "*"  # the name of the stand-in that answers every tool with none of its own
DELEGATION = "delegation"  # the tool that a full-duplex model is taken to call, when it hands a task to its backend


def _check_name(name: str) -> str:
    if not TOOL_NAME.fullmatch(name := name.strip()):
        is_a_list = "," in name
        advice = " Write several as a list: [one, two]." * is_a_list
        raise ValueError(f'"{name[:60]}" is not a tool\'s name, which has letters, digits and _ . : -{advice}')
    return name


def _check_stand_in_name(name: str) -> str:
    return name if name == ANY_OTHER_TOOL else _check_name(name)


def _object_in(result: Any) -> Any:
    """A variable is text, so that is how it holds a JSON object."""
    if not (isinstance(result, str) and re.match(r"""\s*\{\s*(["'}]|\w+:)""", result)):
        return result
    try:
        return json.loads(result)
    except (ValueError, RecursionError):
        raise ValueError('looks like a JSON object, but is not one. Write it like {"status": "ok"}.') from None


def _as_texts(value: Any) -> Any:
    """A number is compared by its value, however it is quoted. As text, it can hold a template or be redacted."""
    if isinstance(value, dict):
        return {key: _as_texts(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_texts(item) for item in value]
    if isinstance(value, str):
        with_stand_ins(value)
        return str(value)
    return json.dumps(value) if isinstance(value, int | float) else value


ToolName = Annotated[str, AfterValidator(_check_name)]
WantedArguments = Annotated[dict[str, Any], BeforeValidator(_as_texts), Field(min_length=1)]
Count = Annotated[int, Field(ge=0, le=1000)]


class Times(Strict):
    """A range for how often a tool is called."""

    min: Count = 0
    max: Count | None = None

    @model_validator(mode="after")
    def _can_be_missed_and_met(self) -> Self:
        if self.max is None and not self.min:
            raise ValueError("allows any number of calls. Set a min above 0, or a max.")
        if self.max is not None and self.max < self.min:
            raise key_error("max", "cannot be below min")
        return self


class StandIn(Strict):
    returns: Annotated[JsonValue, AfterValidator(_object_in)] = (
        None  # None: a plain result. Pipecat would not run its model again after an empty one.
    )
    status: int = Field(200, ge=200, le=599)
    delay: Milliseconds = 0.0
    description: str = ""  # these two declare it to a speech model
    parameters: JsonObject | None = None

    @model_validator(mode="after")
    def _has_a_final_status(self) -> Self:
        if 300 <= self.status < 400:
            raise key_error("status", "cannot be a redirect. Use 200 for a result, or 400 to 599 for an error.")
        return self

    @property
    def fails(self) -> bool:
        return self.status >= 400

    @property
    def result(self) -> object:
        if self.returns is None:
            return {"error": f"The tool failed with status {self.status}."} if self.fails else {"status": "ok"}
        return self.returns


Tools = Annotated[dict[Annotated[str, AfterValidator(_check_stand_in_name)], StandIn], Field(max_length=MAX_TOOLS)]


def stand_in_for(name: str, tools: Mapping[str, StandIn]) -> StandIn | None:
    return tools.get(name) or tools.get(ANY_OTHER_TOOL)


def named_stand_ins(tools: Mapping[str, StandIn]) -> dict[str, StandIn]:
    """Those that can be declared to a model."""
    return {name: each for name, each in tools.items() if name != ANY_OTHER_TOOL}
