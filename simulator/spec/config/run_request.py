"""What a run is asked to do, on the command line, over HTTP or by a schedule."""

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, field_validator

from simulator.spec.loading.document import Strict
from simulator.spec.loading.variants import MAX_CALLS
from simulator.spec.scenario.threshold import Thresholds, thresholds_from_lines

MAX_SEED = 2**53 - 1 - MAX_CALLS  # JavaScript must be able to read it back
MAX_SCENARIOS = 1_000
MAX_LABELS = 50

ExperimentKind = Literal["probe", "hunt", "compare"]

_Label = Annotated[str, Field(max_length=200)]
_NameOrScenario = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]})]


class RunOptions(Strict):
    repeat: int = Field(1, ge=1)
    concurrency: int = Field(1, ge=1)
    rate: float | None = Field(None, ge=0.0001)  # dials a second. The target's own limit applies too.
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    thresholds: Thresholds = Field(default_factory=dict)
    labels: dict[_Label, _Label] = Field(default_factory=dict, max_length=MAX_LABELS)
    transcribe: bool = True
    vars: dict[str, str] = Field(default_factory=dict)


class RunRequest(RunOptions):
    target: str
    scenarios: list[_NameOrScenario] = Field(min_length=1, max_length=MAX_SCENARIOS)

    @field_validator("thresholds", mode="before", json_schema_input_type=Thresholds | list[str])
    @classmethod
    def _as_on_the_command_line(cls, value: Any) -> Any:
        return thresholds_from_lines(value) if isinstance(value, list) else value

    @field_validator("vars", "labels", mode="before")
    @classmethod
    def _numbers_as_text(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name: str(each) if type(each) in (int, float) else each for name, each in value.items()}
