"""A `trial` has a step judged by the rule of a published protocol. `suites/` has those rules, and checks the name."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from simulator.spec.loading.document import OneOrMore, Strict, key_error
from simulator.spec.scenario.expectation import Words
from simulator.spec.units import Milliseconds


class Window(Strict):
    """A stretch of the step's audio file, counted from its start."""

    start: Milliseconds = 0.0
    end: Milliseconds

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end < self.start:
            raise key_error("end", 'must not be before "start"')
        return self


class Trial(Strict):
    shorthand = "name"

    name: str
    reference: Words | None = None  # what the judge is told that a good reply holds
    window: Window | None = None  # the pause, the distraction or the turn, in a recorded line


Trials = Annotated[OneOrMore[Trial], Field(max_length=10)]
