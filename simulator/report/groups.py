"""A run's results by group, in the words that every kind of report uses."""

from collections.abc import Iterator

from pydantic import BaseModel

from simulator.report.text import count_of, percent
from simulator.runs.groups.judging import GroupFault
from simulator.runs.groups.records import EVERYONE, CallerGroup, GroupMeasure, GroupMiss, GroupRate
from simulator.runs.results.result import RunResult

GROUP_COLUMNS = ("Group", "Voices", "Answered", "Cut off", "Misheard")

_TITLES: dict[GroupMeasure, str] = {
    "answered": "Answered some callers less than others",
    "cut_off": "Cut some callers off more than others",
    "misheard": "Misheard some callers more than others",
}


class GroupCell(BaseModel):
    words: str
    is_worse: bool = False
    is_measured: bool = True
    miss: GroupMiss | None = None  # where to listen


class GroupRow(BaseModel):
    tag: str
    name: str
    voices: int
    cells: list[GroupCell]


class GroupTable(BaseModel):
    columns: tuple[str, ...] = GROUP_COLUMNS
    rows: list[GroupRow]
    notes: list[str]


def group_table(result: RunResult) -> GroupTable | None:
    if not any(each.calls for each in result.groups):
        return None
    rows = [
        GroupRow(
            tag=each.tag,
            name=each.name + " *" * bool(each.also_differs_in),
            voices=each.voices,
            cells=list(map(_cell, each.rates.values())),
        )
        for each in result.groups
    ]
    return GroupTable(rows=rows, notes=list(_notes(result.groups)))


def _cell(rate: GroupRate | None) -> GroupCell:
    if rate is None:
        return GroupCell(words="not measured", is_measured=False)
    low, high = (round(each * 100) for each in rate.interval)
    words = f"{'worse: ' * rate.is_worse}{'≥' * rate.is_lower_bound}{percent(rate.rate)} ({low}-{high})"
    return GroupCell(words=words, is_worse=rate.is_worse, miss=next(iter(rate.misses), None))


def _notes(groups: list[CallerGroup]) -> Iterator[str]:
    rates = [rate for each in groups for rate in each.rates.values() if rate]
    yield "Shares of the caller's lines, with 95% intervals in which each voice counts once."
    if not any(each.p_value is not None for each in rates):
        yield "No group was compared with the others: that takes six voices or more."
    elif not any(each.is_worse for each in rates):
        yield "No group is shown to be worse than the others. With few voices, only a large gap can show."
    if any(each.is_lower_bound for each in rates):
        yield "≥: the agent reported no transcript, so only what it asked for again or read back wrong is counted."
    if others := list(dict.fromkeys(name for each in groups for name in each.also_differs_in)):
        yield f"*: not compared, since its calls also differ from the others in {' or '.join(others)}."


def title_of_a_group(fault: GroupFault) -> str:
    return "Misheard the callers" if fault.group.tag == EVERYONE else _TITLES[fault.measure]


def describe_group(fault: GroupFault) -> str:
    rate, what = fault.rate, fault.measure.replace("_", " ")
    found = f"{fault.group.name}: {percent(rate.rate)} of the lines of {count_of(rate.voices, 'voice')} were {what}"
    if fault.limit is not None:
        return f"{found}, and max_misheard is {percent(fault.limit)}."
    return f"{found}, against {percent(rate.others or 0)} for the others (p = {rate.p_value:.2g})."
