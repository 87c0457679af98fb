"""What a run is asked to do, on the command line, over HTTP or by a schedule."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, WithJsonSchema, field_validator, model_validator

from simulator.spec.loading.document import Strict, key_error
from simulator.spec.loading.variants import MAX_CALLS
from simulator.spec.scenario.call_language import code_of
from simulator.spec.scenario.threshold import Thresholds, thresholds_from_lines

MAX_SEED = 2**53 - 1 - MAX_CALLS  # JavaScript must be able to read it back
MAX_SCENARIOS = 1_000
MAX_LABELS = 50
_MOST_NAMES = 50

ExperimentKind = Literal["probe", "hunt", "compare"]

_Label = Annotated[str, Field(max_length=200)]
_NameOrObject = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]})]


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
    scenarios: list[_NameOrObject] = Field(default_factory=list, max_length=MAX_SCENARIOS)
    experiment: ExperimentKind | None = None
    budget: int | None = None  # the most calls
    only: list[str] = Field(default_factory=list, max_length=_MOST_NAMES)  # of probes
    against: list[str] = Field(default_factory=list, max_length=_MOST_NAMES)  # the other targets of a comparison
    persona: _NameOrObject | None = None  # in place of each scenario's: a name, or a selector of tags
    language: Annotated[str, Field(max_length=100), AfterValidator(code_of)] | None = None  # of every call

    @property
    def targets(self) -> list[str]:
        return [self.target, *self.against]

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        for key in ("budget", "only", "against"):
            if not self.experiment and getattr(self, key) not in (None, []):
                raise key_error(key, 'needs "experiment", which is probe, hunt or compare')
        if not self.scenarios and self.experiment not in ("probe", "hunt"):
            raise key_error("scenarios", "is required, and must hold at least one scenario")
        if self.experiment == "compare" and not self.against:
            raise key_error("against", "is required for compare. It lists the other targets.")
        if self.experiment != "compare" and self.against:
            raise key_error("against", "is only for compare")
        if self.scenarios and not isinstance(self.persona, str | None):
            raise key_error("persona", "must be a name, or tags such as accent=us. Set any other in the scenario.")
        return self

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
