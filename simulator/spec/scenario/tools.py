"""Stand-ins for the agent's tools."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from simulator.spec.loading.document import JsonObject, JsonValue, Strict, key_error
from simulator.spec.units import Milliseconds

MAX_TOOLS = 128  # as many as OpenAI's models take

TOOL_NAME = re.compile(r"\w[\w.:-]{0,127}")


def _check_name(name: str) -> str:
    if not TOOL_NAME.fullmatch(name := name.strip()):
        is_a_list = "," in name
        advice = " Write several as a list: [one, two]." * is_a_list
        raise ValueError(f'"{name[:60]}" is not a tool\'s name, which has letters, digits and _ . : -{advice}')
    return name


ToolName = Annotated[str, AfterValidator(_check_name)]


class StandIn(Strict):
    returns: JsonValue = None  # None: an empty object
    status: int = Field(200, ge=200, le=599)
    delay: Milliseconds = 0.0
    description: str = ""  # these two declare it to a speech model
    parameters: JsonObject | None = None

    @model_validator(mode="before")
    @classmethod
    def _may_be_blank(cls, data: object) -> object:
        return {} if data is None else data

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
            return {"error": f"The tool failed with status {self.status}."} if self.fails else {}
        return self.returns


Tools = Annotated[dict[ToolName, StandIn], Field(max_length=MAX_TOOLS)]
