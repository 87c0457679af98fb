"""Calls. A row is written before the dial, and whoever finds it there does not dial again."""

from collections.abc import Collection, Iterator, Sequence

import sqlalchemy as sa

from simulator.runs.plan import PlannedCall
from simulator.runs.result import CallResult
from simulator.service.store import posts, rulings, runs, workers
from simulator.service.store.database import Row, now
from simulator.service.store.tables import calls
from simulator.service.store.tables import runs as runs_table

_AT_A_TIME = 200


def _is_at(run_id: str, position: int) -> sa.ColumnElement[bool]:
    return (calls.c.run_id == run_id) & (calls.c.position == position)


def progress(connection: sa.Connection, run_id: str, position: int) -> Row | None:
    return connection.execute(
        sa.select(calls.c.state, calls.c.attempt, calls.c.worker).where(_is_at(run_id, position))
    ).first()


def claim(connection: sa.Connection, call: PlannedCall, worker: str) -> bool:
    """Returns whether this worker may dial."""
    run = runs.find(connection, call.run_id, to_change=True)
    found = progress(connection, call.run_id, call.index)
    if found and (found.state, found.attempt) != ("again", call.attempt - 1):
        return tuple(found) == ("live", call.attempt, worker)  # if so, the reply to our own commit was lost
    if not runs.goes_on(run) or worker not in workers.known(connection):
        return False
    row = {"id": call.id, "attempt": call.attempt, "state": "live", "worker": worker, "result": None}
    if found:
        connection.execute(calls.update().where(_is_at(call.run_id, call.index)), row)
    else:
        connection.execute(calls.insert(), row | {"run_id": call.run_id, "position": call.index})
    if run and run.status == "queued":
        runs.change(connection, call.run_id, status="running", first_dial_at=now(connection))
    return True


def finish(
    connection: sa.Connection, call: PlannedCall, result: CallResult, backends: Collection[str], *, again: bool
) -> bool:
    """Returns False if the call has its result already."""
    run = runs.find(connection, call.run_id, to_change=True)
    if run and result.duration_ms and run.first_answer_at is None:
        runs.change(connection, call.run_id, first_answer_at=now(connection))
    row = {"state": "again", "verdict": result.verdict, "result": result.model_dump_json()}
    if not connection.execute(calls.update().where(calls.c.id == call.id, calls.c.state == "live"), row).rowcount:
        return False
    if not again:
        _end(connection, call.run_id, call.id, backends)
    return True


def settle_if_idle(connection: sa.Connection, run_id: str, backends: Collection[str]) -> bool:
    """For a run that is being stopped. Returns False while a call is live. One that was to be placed again stands."""
    runs.find(connection, run_id, to_change=True)
    query = sa.select(calls.c.id, calls.c.state).where(calls.c.run_id == run_id, calls.c.state != "ended")
    unended = connection.execute(query).all()
    if any(row.state == "live" for row in unended):
        return False
    for row in unended:
        _end(connection, run_id, row.id, backends)
    return True


def _end(connection: sa.Connection, run_id: str, call_id: str, backends: Collection[str]) -> None:
    counted = {"ended_calls": runs_table.c.ended_calls + 1, "last_call_at": now(connection)}
    update = runs_table.update().where(runs_table.c.id == run_id).values(counted).returning(runs_table.c.ended_calls)
    row = {"state": "ended", "sequence": connection.scalars(update).one()}
    connection.execute(calls.update().where(calls.c.id == call_id), row)
    for backend in backends:
        posts.add(connection, "delivery", backend, run_id, call_id)


def find(connection: sa.Connection, run_id: str, call_id: str) -> CallResult | None:
    query = sa.select(calls.c.result).where(calls.c.run_id == run_id, calls.c.id == call_id, calls.c.state == "ended")
    return next(iter(_results_in(connection, connection.execute(query).all())), None)


def to_be_placed_again(connection: sa.Connection, run_id: str, position: int) -> CallResult | None:
    document = connection.scalar(sa.select(calls.c.result).where(_is_at(run_id, position), calls.c.state == "again"))
    return CallResult.model_validate_json(document) if document else None


def latest_among(connection: sa.Connection, run_id: str, positions: range, limit: int) -> list[CallResult]:
    is_among = (calls.c.run_id == run_id) & calls.c.position.between(positions.start, positions.stop - 1)
    query = sa.select(calls.c.result).where(is_among, calls.c.state != "live").order_by(calls.c.position.desc())
    return [CallResult.model_validate_json(each) for each in connection.scalars(query.limit(limit)) if each]


def page(
    connection: sa.Connection, run_id: str, after: int, limit: int, verdict: str | None = None
) -> list[tuple[int, CallResult]]:
    """In the order in which they ended, so that paging through a live run misses none."""
    query = sa.select(calls.c.sequence, calls.c.result).where(calls.c.run_id == run_id, calls.c.sequence > after)
    query = query.where(calls.c.verdict == verdict) if verdict else query
    rows = connection.execute(query.order_by(calls.c.sequence).limit(limit)).all()
    return list(zip((row.sequence for row in rows), _results_in(connection, rows), strict=True))


def in_order(connection: sa.Connection, run_id: str) -> Iterator[CallResult]:
    query = sa.select(calls.c.position, calls.c.result).where(calls.c.run_id == run_id, calls.c.state == "ended")
    query, after = query.order_by(calls.c.position).limit(_AT_A_TIME), -1
    while rows := connection.execute(query.where(calls.c.position > after)).all():
        yield from _results_in(connection, rows)
        after = rows[-1].position


def for_judging(connection: sa.Connection, run_id: str) -> list[CallResult]:
    """Less what no verdict rests on, since a run may have 100,000."""
    unused: dict[str, list[object]] = {"sip_ladder": [], "agent_speech": [], "line_events": []}
    return [call.model_copy(update=unused) for call in in_order(connection, run_id)]


def live_by_target(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(runs_table.c.target, sa.func.count()).join_from(runs_table, calls)
    rows = connection.execute(query.where(runs.IS_UNFINISHED, calls.c.state == "live").group_by(runs_table.c.target))
    return {target: count for target, count in rows}  # noqa: C416  (dict() would take it for a mapping)


def live_among(connection: sa.Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(sa.select(calls.c.id).where(calls.c.id.in_(ids), calls.c.state == "live")))


def _results_in(connection: sa.Connection, rows: Sequence[Row]) -> list[CallResult]:
    found = {call.id: call for call in (CallResult.model_validate_json(row.result) for row in rows)}
    for call_id, backend, delivery in posts.deliveries_of(connection, found) if found else ():
        found[call_id].note_delivery(backend, delivery)
    for call_id, ruling in rulings.of_calls(connection, found) if found else ():
        found[call_id].rulings.append(ruling)
    return list(found.values())


def abandon(connection: sa.Connection, run_id: str, position: int, worker: str, error: str) -> None:
    """Gives the run up. It could not end while the call counted as live."""
    runs.give_up(connection, run_id, error)
    is_unheld = calls.c.worker.not_in(workers.known(connection) - {worker})
    connection.execute(calls.delete().where(_is_at(run_id, position), calls.c.state == "live", is_unheld))
