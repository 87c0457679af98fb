"""The tables of a result's `suites`, and what every protocol builds them from."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.scoring.records import Mark, RevisionResult, TrialResult
from simulator.scoring.statistics import percentile

ALL, UNTAGGED = "all", "-"
_Item = TypeVar("_Item")


class Cell(BaseModel):
    unit: Literal["rate", "ms", "score", "count"]  # a time is a median, and a score a mean
    count: int  # of what was measured
    value: float | None  # None with a count: it never came
    not_judged: int = 0
    not_measured: int = 0


class SuiteRow(BaseModel):
    key: list[str]
    cells: list[Cell | None]


class SuiteTable(BaseModel):
    suite: str
    title: str
    by: list[str]  # what each row's key holds
    columns: list[str]
    rows: list[SuiteRow]
    notes: list[str] = []


class TrialRow(NamedTuple):
    result: TrialResult
    scenario: str
    tags: Mapping[str, str]
    is_scored: bool
    is_timed: bool

    def tag(self, name: str) -> str:
        return self.tags.get(name, UNTAGGED)

    @property
    def parts(self) -> list[str]:
        return self.result.name.split("/")[1:]


class RevisionRow(NamedTuple):
    result: RevisionResult
    is_kept_in_control: bool | None
    tags: Mapping[str, str]


class SuiteRows(NamedTuple):
    """All that a run has measured for one protocol."""

    trials: list[TrialRow]
    revisions: list[RevisionRow]


def table_of(
    suite: str,
    title: str,
    by: list[str],
    groups: Mapping[tuple[str, ...], list[_Item]],
    columns: Mapping[str, Callable[[list[_Item]], Cell | None]],
) -> SuiteTable:
    """A column or a row with nothing in it is left out."""
    cells = {key: {name: measure(items) for name, measure in columns.items()} for key, items in groups.items() if items}
    names = [name for name in columns if any(row[name] for row in cells.values())]
    rows = [SuiteRow(key=list(key), cells=[row[name] for name in names]) for key, row in cells.items()]
    return SuiteTable(suite=suite, title=title, by=by, columns=names, rows=[row for row in rows if any(row.cells)])


def grouped(items: Iterable[_Item], key: Callable[[_Item], Sequence[str]]) -> dict[tuple[str, ...], list[_Item]]:
    return dict(map_reduce(items, lambda item: tuple(key(item))))


def rate_of(marks: Iterable[Mark | None]) -> Cell | None:
    counts = Counter(mark for mark in marks if mark)
    measured = counts["passed"] + counts["failed"]
    value = round(counts["passed"] / measured, 4) if measured else None
    unmarked = {"not_judged": counts["not_judged"], "not_measured": counts["not_measured"]}
    return Cell(unit="rate", count=measured, value=value, **unmarked) if counts else None


def timing_rate(trials: list[TrialRow]) -> Cell | None:
    return rate_of(each.result.timing for each in trials)


def content_rate(trials: list[TrialRow]) -> Cell | None:
    cell = rate_of(each.result.content for each in trials)
    if cell and trials[0].is_scored:
        scores = [each.result.value for each in trials if each.result.value is not None]
        return cell.model_copy(update={"unit": "score", "value": round(fmean(scores), 2) if scores else None})
    return cell


def median_latency(trials: list[TrialRow]) -> Cell | None:
    """A latency that never came counts as infinity."""
    timed = [e.result for e in trials if e.is_timed and e.result.timing in ("passed", "failed")]
    if not timed:
        return None
    median = percentile(sorted(math.inf if each.value is None else each.value for each in timed), 50)
    return Cell(unit="ms", count=len(timed), value=median if math.isfinite(median) else None)


def of_trial(name: str, measure: Callable[[list[TrialRow]], Cell | None]) -> Callable[[list[TrialRow]], Cell | None]:
    return lambda trials: measure([each for each in trials if each.parts == [name]])
