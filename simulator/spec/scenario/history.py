"""A conversation that a speech model is told it has had, before the call begins."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from simulator.spec.loading.document import Strict
from simulator.spec.scenario.steps import LineText


class Said(NamedTuple):
    speaker: Literal["caller", "agent"]
    text: str


class PastTurn(Strict):
    caller: Annotated[LineText, Field(min_length=1)] | None = None
    agent: Annotated[LineText, Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _has_one_speaker(self) -> Self:
        if (self.caller is None) == (self.agent is None):
            raise ValueError('is one turn, written "- caller: TEXT" or "- agent: TEXT"')
        return self

    @property
    def said(self) -> Said:
        return Said("caller", self.caller) if self.caller else Said("agent", self.agent or "")


History = Annotated[
    list[PastTurn], BeforeValidator(lambda turns: [] if turns is None else turns), Field(max_length=200)
]
