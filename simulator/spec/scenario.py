"""What one call does, and what it must show."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from simulator.spec.document import Strict
from simulator.spec.line import Echo, Network
from simulator.spec.persona import NoiseOrBed, Persona
from simulator.spec.references import Origin
from simulator.spec.steps import TURN_GAP_MS, Expect, Hangup, Spoken, Step, TurnGap
from simulator.spec.threshold import Thresholds
from simulator.spec.units import Milliseconds, Share, at_least

MAX_STEPS = 1_000

Greeting = Literal["optional", "required", "none"]


class Scenario(Strict):
    name: str = Field(min_length=1, max_length=200)
    about: str = ""
    persona: Persona = Persona()
    noise: NoiseOrBed | None = None
    greeting: Greeting = "optional"
    turn_gap: TurnGap = TURN_GAP_MS
    time_limit: Annotated[Milliseconds, at_least(1000)] = 600_000.0
    max_unmeasured: Share = 0.1
    retries: int = Field(0, ge=0, le=10)
    network: Network = Network()
    echo: Echo | None = None
    steps: list[Step]
    thresholds: Thresholds = Field(default_factory=dict)

    @field_validator("persona", mode="before")
    @classmethod
    def _look_up_persona(cls, value: Any, info: ValidationInfo) -> Any:
        origin: Origin | None = info.context
        return origin.find_persona(value) if origin and isinstance(value, str) else value

    @field_validator("steps", mode="before")
    @classmethod
    def _count_steps(cls, steps: Any) -> Any:
        if not steps:
            raise ValueError('needs at least one step, such as "- say: Hello."')
        if isinstance(steps, list) and len(steps) > MAX_STEPS:
            raise ValueError(f"has {len(steps):,} steps, and the limit is {MAX_STEPS:,}")
        return steps

    @field_validator("steps")
    @classmethod
    def _hangup_comes_last(cls, steps: list[Step]) -> list[Step]:
        if any(isinstance(step, Hangup) for step in steps[:-1]):
            raise ValueError('the steps after "hangup" would never run. Move it to the end.')
        last_line = max((index for index, step in enumerate(steps) if isinstance(step, Spoken)), default=0)
        if any(isinstance(step, Expect) and step.expect.ends_the_call for step in steps[:last_line]):
            raise ValueError("nobody would hear the lines after an expected hang-up or transfer. Move it to the end.")
        return steps
