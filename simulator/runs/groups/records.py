"""A result's `groups`."""

from typing import Literal, get_args

from pydantic import BaseModel

GroupMeasure = Literal["answered", "cut_off", "misheard"]
MEASURES: tuple[GroupMeasure, ...] = get_args(GroupMeasure)
EVERYONE = "all"  # the tag and the value of the group that holds every call


class GroupMiss(BaseModel):
    call: str
    at_ms: float


class GroupRate(BaseModel):
    """A share of the caller's lines. Each voice weighs the same in it, and is one trial of its 95% interval."""

    rate: float
    interval: tuple[float, float]
    lines: int
    voices: int
    is_lower_bound: bool = False  # some lines count as heard only because the agent did not ask for them again
    others: float | None = None  # the rate of those that it was compared with. None if it was not.
    p_value: float | None = None  # before any allowance for the number of groups
    is_worse: bool = False
    misses: list[GroupMiss] = []  # the first in each of the first few calls that have one


class CallerGroup(BaseModel):
    tag: str
    value: str
    calls: int  # that were measured
    voices: int
    also_differs_in: list[str] = []  # from the tag's other groups, so that it is not compared with them
    answered: GroupRate | None = None  # None: not measured
    cut_off: GroupRate | None = None
    misheard: GroupRate | None = None

    @property
    def name(self) -> str:
        return "all callers" if self.tag == self.value == EVERYONE else f"{self.tag}: {self.value}"

    @property
    def rates(self) -> dict[GroupMeasure, GroupRate | None]:
        return {"answered": self.answered, "cut_off": self.cut_off, "misheard": self.misheard}
