"""What a line changes about the task that the agent is on."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simulator.spec.loading.document import OneOrMore, Strict, key_error
from simulator.spec.scenario.expectation import Words

_Wordings = Annotated[OneOrMore[Words], Field(min_length=1, max_length=30)]


class Revises(Strict):
    """Each is one wording, or a list of which any one will do."""

    new: _Wordings
    old: _Wordings
    task: _Wordings  # words that show that the agent is still on it
    control: bool = True  # whether a failure is tried again without the overlap

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, data: Any) -> Any:
        if isinstance(data, str):
            raise ValueError("is written like {new: Saturday, old: Friday, task: [table, booking]}")
        return data

    @model_validator(mode="after")
    def _tells_them_apart(self) -> Self:
        new, old, task = ({each.casefold() for each in words} for words in (self.new, self.old, self.task))
        if both := new & old:
            raise key_error("old", f'"{min(both)}" is the new value too')
        if both := task & (new | old):
            raise key_error("task", f'"{min(both)}" is a value. Name the work that must go on, such as "booking".')
        return self
