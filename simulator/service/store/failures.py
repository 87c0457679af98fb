"""Why each run did not pass, kept so that the same failure can be followed across runs."""

import json
from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel

from simulator.report.html.findings import Severity, finding_groups, worst_moment
from simulator.report.text import threshold_value_with_unit
from simulator.runs.results.result import RunResult
from simulator.service.store.tables import failures

_MAX_GROUPS = 500


class Occurrence(BaseModel):
    severity: Severity
    message: str
    call_id: str | None = None
    at_ms: float | None = None


class Failure(BaseModel):
    target: str
    scenario: str | None  # None for the whole run
    about: str  # a metric, or how the calls ended
    runs: int
    first_seen: datetime
    last_seen: datetime
    last_run_id: str
    last: Occurrence


Occurrences = dict[tuple[str | None, str], Occurrence]  # by scenario, and by what each is about


def occurrences_in(result: RunResult) -> Occurrences:
    """An experiment has none, since it provokes the agent on purpose."""
    return {} if result.verdict == "pass" or result.experiment else dict(reversed(list(_worst_first(result))))


def _worst_first(result: RunResult) -> Iterator[tuple[tuple[str | None, str], Occurrence]]:
    if result.error:
        yield (None, "not dialled"), Occurrence(severity="error", message=result.error)
    for each in (groups := finding_groups(result)):
        if each.severity in ("fail", "error"):
            worst = each.findings[0]
            found = Occurrence(severity=each.severity, message=worst.message, call_id=worst.call, at_ms=worst.at_ms)
            yield (each.scenario, each.about), found
    if result.status != "finished" or result.error:
        return
    told = {each.about for each in groups if each.severity == "fail"}
    for threshold in result.thresholds:
        matters = threshold.verdict == "fail" or (threshold.verdict != "pass" and result.verdict == "inconclusive")
        if matters and (threshold.scenario or threshold.metric not in told):
            message = f"Must have {threshold.rule}. Measured: {threshold_value_with_unit(threshold)}."
            found = Occurrence(severity=threshold.verdict, message=message)
            if moment := worst_moment(result, threshold):
                found.call_id, found.at_ms = moment.call, moment.at_ms
            yield (threshold.scenario, threshold.metric), found
    for scenario in result.scenarios:
        if scenario.reason:
            yield (scenario.name, "not measured"), Occurrence(severity="inconclusive", message=scenario.reason)


def add(connection: sa.Connection, result: RunResult, occurrences: Occurrences) -> None:
    assert result.ended_at
    run = {"run_id": result.id, "target": result.target, "seen_at": result.ended_at.timestamp()}
    for subject, occurrence in occurrences.items():
        row = {"subject": json.dumps(subject), "sighting": occurrence.model_dump_json()}
        connection.execute(failures.insert(), run | row)


def grouped(connection: sa.Connection, seen_since: float, target: str | None) -> list[Failure]:
    """`first_seen` looks at all the runs that are kept, even those before `seen_since`."""
    seen = failures.c.seen_at
    groups = sa.select(
        sa.func.max(failures.c.id).label("last"), sa.func.count().label("runs"), sa.func.min(seen).label("first")
    )
    groups = groups if target is None else groups.where(failures.c.target == target)
    latest = groups.group_by(failures.c.target, failures.c.subject).having(sa.func.max(seen) >= seen_since).subquery()
    query = sa.select(failures, latest).join(latest, failures.c.id == latest.c.last)
    found = []
    for row in connection.execute(query.order_by(seen.desc(), failures.c.id.desc()).limit(_MAX_GROUPS)):
        scenario, about = json.loads(row.subject)
        history = {"runs": row.runs, "first_seen": row.first, "last_seen": row.seen_at, "last_run_id": row.run_id}
        last = Occurrence.model_validate_json(row.sighting)
        found.append(Failure(target=row.target, scenario=scenario, about=about, last=last, **history))
    return found
