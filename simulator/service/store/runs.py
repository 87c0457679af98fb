"""Queries on the table of runs."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from more_itertools import map_reduce
from pydantic import BaseModel, Field

from simulator.runs.plan.plan import Plan
from simulator.runs.results.backend_scores import wanted_scores
from simulator.runs.results.breaches import CallStatus
from simulator.runs.results.conclude import unjudged_result
from simulator.runs.results.result import RunResult, Status, Wait
from simulator.scoring.records import Verdict
from simulator.service.store import failures, workers
from simulator.service.store.database import Row, has_rows, insert_unless_there, now
from simulator.service.store.tables import calls, posts, run_scenarios, runs
from simulator.spec.config.run_request import ExperimentKind

UNFINISHED = ("queued", "running")

IS_UNFINISHED = runs.c.status.in_(UNFINISHED)
IS_STOPPED = runs.c.is_cancelled | runs.c.error.is_not(None)
_SPEECH: Wait = "its speech to be rendered"
_BRIEF = [column for column in runs.c if column.name not in ("document", "plan")]


class RunOutcome(BaseModel):
    calls: dict[CallStatus, int] = Field(description="A call that the run failed on is not counted as a pass")
    summary: str = Field(description="The calls, in words")
    cause: str | None = Field(description="The most telling reason why it did not pass, in a few words")
    other_causes: int


class RunSummary(BaseModel):
    id: str
    status: Status
    verdict: Verdict | None
    target: str
    scenarios: list[str]
    experiment: ExperimentKind | None
    schedule: str | None
    labels: dict[str, str]
    created_at: datetime
    ended_at: datetime | None
    planned_calls: int = Field(description="Of an experiment, the calls of its rounds so far")
    ended_calls: int
    budget: int | None = Field(description="The most calls of an experiment")
    outcome: RunOutcome | None = Field(description="Null until it has ended")


def add(connection: sa.Connection, plan: Plan, key: str | None = None, request_hash: str | None = None) -> bool:
    """Returns False if the idempotency key is taken."""
    result = unjudged_result(plan, "queued")
    is_new = insert_unless_there(
        connection,
        runs,
        id=plan.id,
        status="queued",
        target=result.target,
        experiment=plan.experiment.kind if plan.experiment else None,
        budget=plan.experiment.budget if plan.experiment else None,
        schedule=plan.schedule,
        labels="".join(map(_label_line, plan.options.labels.items())),
        created_at=plan.created_at.timestamp(),
        planned_calls=plan.size,
        ended_calls=0,
        wants_scores=any(wanted_scores(plan, name) for name in plan.terms),
        is_enqueued=False,
        is_cancelled=False,
        idempotency_key=key,
        request_hash=request_hash,
        document=result.model_dump_json(),
        plan=plan.model_dump_json(),
    )
    if is_new and (names := dict.fromkeys(each.name for each in plan.sources or plan.scenarios)):
        number = connection.scalar(sa.select(runs.c.number).where(runs.c.id == plan.id))
        rows = [{"name": json.dumps(name), "run_number": number, "position": at} for at, name in enumerate(names)]
        connection.execute(run_scenarios.insert(), rows)
    return is_new


def add_round(connection: sa.Connection, plan: Plan, size_before: int, so_far: RunResult) -> bool:
    """Stores an experiment's grown plan, to be enqueued. Returns False if it has the round already, or has stopped."""
    run = find(connection, plan.id, to_change=True)
    if run is None or not is_active(run) or run.planned_calls != size_before:
        return False
    if all(design.target != plan.target_place for design in plan.designs[:size_before]):
        change(connection, plan.id, first_dial_at=None, first_answer_at=None)  # each target has its `ready_timeout`
    documents = {"plan": plan.model_dump_json(), "document": so_far.model_dump_json(exclude={"calls"})}
    return change(connection, plan.id, planned_calls=plan.size, is_enqueued=False, **documents)


def mark_enqueued(connection: sa.Connection, run: Row) -> None:
    """Not if a round has been added since `run` was read, or that round would never be enqueued."""
    if (latest := find(connection, run.id, to_change=True)) and latest.planned_calls == run.planned_calls:
        change(connection, run.id, is_enqueued=True)


def _label_line(pair: tuple[str, str]) -> str:
    return f"\n{json.dumps(pair)}\n"


def find(connection: sa.Connection, run_id: str, *, to_change: bool = False) -> Row | None:
    """Whoever changes a run or its calls takes its row first."""
    query = sa.select(*_BRIEF).where(runs.c.id == run_id)
    return connection.execute(query.with_for_update(key_share=True) if to_change else query).first()


def is_active(run: Row | None) -> bool:
    return run is not None and run.status in UNFINISHED and not (run.is_cancelled or run.error)


def seconds_of_readiness(connection: sa.Connection, run_id: str, timeout_s: float) -> float:
    """How much is left of its target's `ready_timeout`, on whichever workers its calls were placed."""
    run = find(connection, run_id)
    if run is None or run.first_dial_at is None or run.first_answer_at is not None:
        return 0
    return float(run.first_dial_at + timeout_s - now(connection))


def with_key(connection: sa.Connection, key: str) -> Row | None:
    return connection.execute(sa.select(*_BRIEF).where(runs.c.idempotency_key == key)).first()


def plan(connection: sa.Connection, run_id: str) -> Plan | None:
    found = connection.scalar(sa.select(runs.c.plan).where(runs.c.id == run_id))
    return Plan.model_validate_json(found) if found else None


def heading(connection: sa.Connection, run_id: str) -> RunResult | None:
    """The run's result, without its calls."""
    row = connection.execute(sa.select(runs.c.document, runs.c.status).where(runs.c.id == run_id)).first()
    return RunResult.model_validate_json(row.document).model_copy(update={"status": row.status}) if row else None


def headings_of_schedule(
    connection: sa.Connection, name: str, limit: int
) -> Iterator[tuple[RunResult, RunOutcome | None]]:
    query = sa.select(runs.c.document, runs.c.outcome).where(runs.c.schedule == name)
    for row in connection.execute(query.order_by(runs.c.number.desc()).limit(limit)):
        yield RunResult.model_validate_json(row.document), _outcome_in(row)


def page(
    connection: sa.Connection,
    equal: Mapping[str, str],
    labels: Collection[tuple[str, str]],
    before: int | None,
    limit: int,
    *,
    scenario: str | None = None,
    failure: str | None = None,
    days: float | None = None,
) -> list[Row]:
    query = sa.select(*_BRIEF).filter_by(**equal).order_by(runs.c.number.desc()).limit(limit)
    for pair in labels:  # LIKE ignores case in SQLite alone
        query = query.where(sa.func.replace(runs.c.labels, _label_line(pair), "") != runs.c.labels)
    if scenario is not None:
        with_it = sa.select(run_scenarios.c.run_number).where(run_scenarios.c.name == json.dumps(scenario))
        query = query.where(runs.c.number.in_(with_it))
    if failure is not None:
        query = query.where(runs.c.id.in_(failures.runs_that_show(failure)))
    if days is not None:
        query = query.where(runs.c.ended_at >= now(connection) - days * 86_400)
    return list(connection.execute(query if before is None else query.where(runs.c.number < before)))


def summaries_of(connection: sa.Connection, rows: Sequence[Row]) -> list[RunSummary]:
    query = run_scenarios.select().where(run_scenarios.c.run_number.in_([row.number for row in rows]))
    found = connection.execute(query.order_by(run_scenarios.c.position))
    names = map_reduce(found, lambda each: each.run_number, lambda each: json.loads(each.name))

    def summary_of(row: Row) -> RunSummary:
        parsed = {"labels": labels_in(row), "scenarios": names.get(row.number, []), "outcome": _outcome_in(row)}
        return RunSummary.model_validate(row._asdict() | parsed)

    return list(map(summary_of, rows))


def labels_in(row: Row) -> dict[str, str]:
    return dict(json.loads(line) for line in row.labels.split("\n") if line)


def _outcome_in(row: Row) -> RunOutcome | None:
    return RunOutcome.model_validate_json(row.outcome) if row.outcome else None


def scenario_names(connection: sa.Connection) -> list[str]:
    """Of all the runs that are kept."""
    return sorted(map(json.loads, connection.scalars(sa.select(run_scenarios.c.name).distinct())))


def without_an_outcome(connection: sa.Connection, limit: int, but: Collection[str]) -> list[str]:
    """Those that have ended, the newest first."""
    query = sa.select(runs.c.id).where(runs.c.outcome.is_(None), ~IS_UNFINISHED, runs.c.id.not_in(but))
    return list(connection.scalars(query.order_by(runs.c.number.desc()).limit(limit)))


def keep_outcome(connection: sa.Connection, run_id: str, outcome: RunOutcome) -> bool:
    """Returns False if the run has one already, or is gone."""
    update = runs.update().where(runs.c.id == run_id, runs.c.outcome.is_(None))
    return connection.execute(update, {"outcome": outcome.model_dump_json()}).rowcount == 1


def change(connection: sa.Connection, /, run_id: str, **values: Any) -> bool:
    """Only an unfinished run changes. Returns whether it was one."""
    return connection.execute(runs.update().where(runs.c.id == run_id, IS_UNFINISHED).values(values)).rowcount == 1


def give_up(connection: sa.Connection, run_id: str, error: str) -> None:
    change(connection, run_id, error=json.dumps(error))


def add_warnings(connection: sa.Connection, run_id: str, warnings: Collection[str]) -> None:
    """The column is null until the run's first speech has been rendered."""
    if run := find(connection, run_id, to_change=True):
        distinct = dict.fromkeys([*json.loads(run.warnings or "[]"), *warnings])
        change(connection, run_id, warnings=json.dumps(list(distinct)))


def is_kept_waiting_by(connection: sa.Connection, run_id: str, target: str) -> bool:
    """Whether another run is ready to dial that target, and has yet to get a line."""
    is_ready = (runs.c.status == "queued") & runs.c.warnings.is_not(None) & ~IS_STOPPED
    has_a_line = sa.exists().where(calls.c.run_id == runs.c.id, calls.c.state == "taken")
    query = sa.select(runs.c.id).where(is_ready, ~has_a_line, runs.c.target == target, runs.c.id != run_id)
    return has_rows(connection, query)


def note_a_wait_for_speech(connection: sa.Connection, run_id: str, is_waiting: bool) -> None:
    if find(connection, run_id, to_change=True) and (result := heading(connection, run_id)):
        result.waiting_for = _SPEECH if is_waiting else None
        change(connection, run_id, document=result.model_dump_json(exclude={"calls"}))


def waiting_for(connection: sa.Connection, run_id: str, lease_s: float, noted: Wait | None = None) -> Wait | None:
    """`noted` is from the run's heading, where a worker that has died may have left it."""
    if (run := find(connection, run_id)) is None or not is_active(run):
        return None
    if run.status != "queued":
        has_a_line = sa.select(calls.c.id).where(calls.c.run_id == run_id, calls.c.state == "taken")
        return noted if noted and has_rows(connection, has_a_line) else None
    if not workers.count_heard(connection, lease_s):
        return "a worker"
    return _SPEECH if run.warnings is None else noted or "a free line"


def end(connection: sa.Connection, result: RunResult, size: int) -> bool:
    """Returns False if it has ended, or if it was cancelled or grew after this result was drawn from `size` calls."""
    assert result.ended_at
    run = find(connection, result.id, to_change=True)
    if run is None or run.is_cancelled != (result.status == "cancelled") or run.planned_calls != size:
        return False
    document, ended_at = result.model_dump_json(exclude={"calls"}), result.ended_at.timestamp()
    return change(
        connection, result.id, status=result.status, verdict=result.verdict, ended_at=ended_at, document=document
    )


def count_unfinished(connection: sa.Connection) -> int:
    return connection.scalars(sa.select(sa.func.count()).where(IS_UNFINISHED)).one()


def unfinished_among(connection: sa.Connection, ids: Collection[str]) -> dict[str, bool]:
    """Maps each unfinished run to whether it is being stopped."""
    rows = connection.execute(sa.select(runs.c.id, IS_STOPPED).where(runs.c.id.in_(ids), IS_UNFINISHED))
    return {run_id: bool(is_stopped) for run_id, is_stopped in rows}


def needing_attention(connection: sa.Connection) -> list[Row]:
    """The runs that are yet to be enqueued, or will place no more calls."""
    is_due = ~runs.c.is_enqueued | IS_STOPPED | (runs.c.ended_calls == runs.c.planned_calls)
    return list(connection.execute(sa.select(*_BRIEF).where(IS_UNFINISHED, is_due).order_by(runs.c.number)))


def calls_to_come(connection: sa.Connection) -> dict[str, int]:
    """Counts the calls that have not ended, by target. Live calls are included."""
    left = sa.func.sum(runs.c.planned_calls - runs.c.ended_calls)
    rows = connection.execute(sa.select(runs.c.target, left).where(IS_UNFINISHED).group_by(runs.c.target))
    return {target: int(count) for target, count in rows}


def expired(connection: sa.Connection, ended_before: float, limit: int) -> list[str]:
    has_posts_due = sa.exists().where(posts.c.run_id == runs.c.id, posts.c.status.in_(("pending", "retrying")))
    query = sa.select(runs.c.id).where(runs.c.ended_at < ended_before, ~has_posts_due)
    return list(connection.scalars(query.limit(limit)))


def delete(connection: sa.Connection, run_id: str) -> None:
    connection.execute(runs.delete().where(runs.c.id == run_id))
