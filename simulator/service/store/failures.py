"""Why each run did not pass, kept so that the same fault can be followed across runs."""

import json
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from more_itertools import map_reduce
from pydantic import BaseModel, Field

from simulator.runs.results.result import RunResult
from simulator.scoring.records import Verdict
from simulator.service.store.database import Row
from simulator.service.store.tables import failures

_MAX_GROUPS = 500
_LATEST_RUNS = 10


class Occurrence(BaseModel):
    """A fault as one run showed it."""

    severity: Verdict
    message: str
    call_id: str | None = None
    at_ms: float | None = None
    title: str | None = None
    about: str | None = None
    what_to_do: str | None = None
    thresholds: list[str] = Field([], description="Those that failed because of it")


class FaultInRun(NamedTuple):
    occurrence: Occurrence
    scenarios: list[str]


class FailedRun(BaseModel):
    id: str
    ended_at: datetime
    call_id: str | None
    at_ms: float | None


class Failure(BaseModel):
    id: str = Field(description="With `target`, the `failure` by which the list of runs is filtered")
    title: str
    target: str
    scenario: str | None = Field(description="Null unless it was seen in exactly one")
    scenarios: list[str]
    about: str = Field(description="A metric, or how the calls ended")
    runs: int = Field(description="How many showed it in the period")
    first_seen: datetime = Field(description="In any run that is kept, even before the period")
    last_seen: datetime
    last_run_id: str
    last: Occurrence
    latest_runs: list[FailedRun] = Field(description=f"Up to {_LATEST_RUNS}, the newest first")


def replace(connection: sa.Connection, result: RunResult, faults: Mapping[str, FaultInRun]) -> None:
    """`faults` are by the id that each has from run to run."""
    assert result.ended_at
    connection.execute(failures.delete().where(failures.c.run_id == result.id))
    run = {"run_id": result.id, "target": result.target, "seen_at": result.ended_at.timestamp()}
    for subject, (occurrence, scenarios) in faults.items():
        row = {"subject": subject, "sighting": occurrence.model_dump_json(), "scenarios": json.dumps(scenarios)}
        connection.execute(failures.insert(), run | row)


def runs_that_show(subject: str) -> sa.Select[str]:
    return sa.select(failures.c.run_id).where(failures.c.subject == subject)


def grouped(connection: sa.Connection, seen_since: float, target: str | None) -> list[Failure]:
    """The most frequent first."""
    is_chosen = (failures.c.seen_at >= seen_since) & (sa.true() if target is None else failures.c.target == target)
    latest = map_reduce(_latest_of_each(connection, is_chosen), lambda row: (row.target, row.subject))
    scenarios: dict[tuple[str, str], set[str]] = defaultdict(set)
    lists = sa.select(failures.c.target, failures.c.subject, failures.c.scenarios).where(is_chosen).distinct()
    for row in connection.execute(lists):
        scenarios[row.target, row.subject].update(json.loads(row.scenarios or "[]"))
    found = [_failure(rows, scenarios[key]) for key, rows in latest.items()]
    return sorted(found, key=lambda each: (each.runs, each.last_seen), reverse=True)[:_MAX_GROUPS]


def _latest_of_each(connection: sa.Connection, is_chosen: sa.ColumnElement[bool]) -> list[Row]:
    fault, earlier = (failures.c.target, failures.c.subject), failures.alias()
    ranked = sa.select(
        failures.c.id,
        sa.func.row_number().over(partition_by=fault, order_by=failures.c.seen_at.desc()).label("place"),
        sa.func.count().over(partition_by=fault).label("runs"),
    )
    places = ranked.where(is_chosen).subquery()
    is_the_same = (earlier.c.target == failures.c.target) & (earlier.c.subject == failures.c.subject)
    first = sa.select(sa.func.min(earlier.c.seen_at)).where(is_the_same).scalar_subquery().label("first")
    query = sa.select(failures, places.c.runs, first).join(places, places.c.id == failures.c.id)
    return list(connection.execute(query.where(places.c.place <= _LATEST_RUNS).order_by(places.c.place)))


def _failure(rows: list[Row], scenarios: set[str]) -> Failure:
    seen = [Occurrence.model_validate_json(row.sighting) for row in rows]
    row, last = rows[0], seen[0]
    about = last.about
    if about is None:  # its run has yet to get an outcome, and the row is by scenario and metric
        scenario, about = json.loads(row.subject)
        scenarios = {scenario} - {None}
    return Failure(
        id=row.subject,
        title=last.title or about.removesuffix("_ms").replace("_", " ").capitalize(),
        target=row.target,
        scenario=min(scenarios) if len(scenarios) == 1 else None,
        scenarios=sorted(scenarios),
        about=about,
        runs=row.runs,
        first_seen=row.first,
        last_seen=row.seen_at,
        last_run_id=row.run_id,
        last=last,
        latest_runs=[
            FailedRun(id=each.run_id, ended_at=each.seen_at, call_id=its.call_id, at_ms=its.at_ms)
            for each, its in zip(rows, seen, strict=True)
        ],
    )
