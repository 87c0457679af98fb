"""Calls. A row is written before the dial, and whoever finds it there does not dial again.

    taken → live → scoring → open → ended
      ↑  ↓            ↓       ↓
      again ←─────────────────┘

`again` waits in its run's queue for a line. In the other states but `ended`, the row's `worker` is working on it.
`attempt` is the last one that was dialled, and `result` the best one so far.
"""

from collections.abc import Collection, Iterator, Sequence

import sqlalchemy as sa

from simulator.runs.execute.cue_pool import Tally
from simulator.runs.execute.lifecycle import State
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.result import CallResult
from simulator.service.store import posts, rulings, runs, workers
from simulator.service.store.database import Row, now
from simulator.service.store.tables import calls
from simulator.service.store.tables import runs as runs_table

_AT_A_TIME = 200
_ON_A_LINE, _UNSCORED = ("taken", "live"), ("live", "scoring")
_IS_UNENDED = calls.c.sequence.is_(None)  # which has an index, as the state does not
_PROGRESS = (calls.c.run_id, calls.c.position, calls.c.state, calls.c.attempt, calls.c.worker)


def _is_at(run_id: str, position: int) -> sa.ColumnElement[bool]:
    return (calls.c.run_id == run_id) & (calls.c.position == position)


def _is_ours(call: PlannedCall, worker: str) -> sa.ColumnElement[bool]:
    return _is_at(call.run_id, call.index) & (calls.c.worker == worker) & _IS_UNENDED


def unended(connection: sa.Connection, run_id: str | None = None) -> list[Row]:
    run_ids = [run_id] if run_id else sa.select(runs_table.c.id).where(runs.IS_UNFINISHED)
    query = sa.select(*_PROGRESS).where(calls.c.run_id.in_(run_ids), _IS_UNENDED)
    return sorted(connection.execute(query), key=lambda row: row.position)


def take_next(connection: sa.Connection, plan: Plan, worker: str) -> PlannedCall | None:
    """Takes a call from the run's queue. None if it is empty, or the run has all of its lines in use."""
    run = runs.find(connection, plan.id, to_change=True)
    if run is None or not runs.is_active(run) or run.planned_calls != plan.size:  # it may have grown by a round
        return None
    rows, living = unended(connection, plan.id), workers.known(connection)
    if sum(row.state in _ON_A_LINE and row.worker in living for row in rows) >= plan.options.concurrency:
        return None
    taken = {"state": "taken", "worker": worker}
    if row := next((row for row in rows if row.state == "again"), None):
        connection.execute(calls.update().where(_is_at(plan.id, row.position)), taken)
        return plan.call(row.position, row.attempt + 1)
    if (position := _first_without_a_row(connection, plan)) is None:
        return None
    call = plan.call(position)
    connection.execute(calls.insert(), taken | {"run_id": plan.id, "position": position, "id": call.id, "attempt": 0})
    return call


def _first_without_a_row(connection: sa.Connection, plan: Plan) -> int | None:
    of_the_run = calls.c.run_id == plan.id
    last: int | None = connection.scalar(sa.select(sa.func.max(calls.c.position)).where(of_the_run))
    if (following := 0 if last is None else last + 1) < plan.size:
        return following
    if connection.scalar(sa.select(sa.func.count()).where(of_the_run)) == plan.size:
        return None
    # A run that version 0.1.0 began has gaps.
    return min(set(range(plan.size)) - set(connection.scalars(sa.select(calls.c.position).where(of_the_run))))


def claim(connection: sa.Connection, call: PlannedCall, worker: str) -> bool:
    """Returns whether this worker may dial the call that it has taken."""
    run = runs.find(connection, call.run_id, to_change=True)
    found = connection.execute(sa.select(calls.c.state, calls.c.attempt).where(_is_ours(call, worker))).first()
    if found is None or tuple(found) != ("taken", call.attempt - 1):
        return found is not None and tuple(found) == ("live", call.attempt)  # the reply to our own commit was lost
    if not runs.is_active(run) or worker not in workers.known(connection):
        return False
    connection.execute(calls.update().where(_is_ours(call, worker)), {"attempt": call.attempt, "state": "live"})
    if run and run.first_dial_at is None:
        runs.change(connection, call.run_id, status="running", first_dial_at=now(connection))
    return True


def free_line(connection: sa.Connection, call: PlannedCall, worker: str) -> None:
    """A call that was not dialled goes back to the queue."""
    runs.find(connection, call.run_id, to_change=True)
    for before, after in (("taken", "again"), ("live", "scoring")):
        connection.execute(calls.update().where(_is_ours(call, worker), calls.c.state == before), {"state": after})


def adopt(
    connection: sa.Connection, worker: str, active: Collection[tuple[str, int]], dead: Collection[str] = ()
) -> list[Row]:
    """Takes over the calls that no living worker is working on. Those that were not dialled go back to the queue."""
    adopted = []
    for run_id in sorted({row.run_id for row in orphans(connection, worker, active, dead)}):
        runs.find(connection, run_id, to_change=True)
        for row in orphans(connection, worker, active, dead, run_id):
            state = {"taken": "again", "live": "scoring"}.get(row.state, row.state)
            connection.execute(calls.update().where(_is_at(run_id, row.position)), {"state": state, "worker": worker})
            adopted += [row] * (state != "again")
    return adopted


def orphans(
    connection: sa.Connection,
    worker: str,
    active: Collection[tuple[str, int]],
    dead: Collection[str] = (),
    run_id: str | None = None,
) -> list[Row]:
    rows = unended(connection, run_id)  # before the living, or one that has just joined would seem dead
    others = workers.known(connection) - {worker, *dead}
    unheld = (row for row in rows if row.state != "again" and row.worker not in others)
    return [row for row in unheld if row.worker != worker or (row.run_id, row.position) not in active]


def keep(
    connection: sa.Connection,
    call: PlannedCall,
    worker: str,
    result: CallResult,
    state: State,
    backends: Collection[str],
) -> bool:
    """Returns False if the call is no longer this worker's."""
    run = runs.find(connection, call.run_id, to_change=True)
    if run and result.duration_ms and run.first_answer_at is None:
        runs.change(connection, call.run_id, first_answer_at=now(connection))
    row = {"id": result.id, "state": state, "verdict": result.verdict, "result": result.model_dump_json()}
    is_active = _is_ours(call, worker) & (calls.c.attempt == call.attempt) & calls.c.state.not_in(("again", "taken"))
    if not connection.execute(calls.update().where(is_active), row).rowcount:
        return False
    if state == "ended":
        _end(connection, call.run_id, result.id, backends)
    return True


def settle_if_idle(connection: sa.Connection, run_id: str, backends: Collection[str]) -> bool:
    """Ends the calls of a stopped run with the results that they have. Returns False while a call is unscored."""
    runs.find(connection, run_id, to_change=True)
    if any(row.state in _UNSCORED for row in unended(connection, run_id)):
        return False
    is_left = (calls.c.run_id == run_id) & _IS_UNENDED
    connection.execute(calls.delete().where(is_left, calls.c.result.is_(None)))
    for call_id in connection.scalars(sa.select(calls.c.id).where(is_left).order_by(calls.c.position)).all():
        _end(connection, run_id, call_id, backends)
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


def result_so_far(connection: sa.Connection, call: PlannedCall) -> CallResult | None:
    document = connection.scalar(sa.select(calls.c.result).where(_is_at(call.run_id, call.index)))
    return CallResult.model_validate_json(document) if document else None


def _is_scored_among(run_id: str, positions: Sequence[int]) -> sa.ColumnElement[bool]:
    at = calls.c.position
    is_among = at.between(positions.start, positions.stop - 1) if isinstance(positions, range) else at.in_(positions)
    return (calls.c.run_id == run_id) & is_among & calls.c.result.is_not(None)


def latest_among(connection: sa.Connection, run_id: str, positions: Sequence[int], limit: int) -> list[CallResult]:
    query = sa.select(calls.c.result).where(_is_scored_among(run_id, positions)).order_by(calls.c.position.desc())
    return [CallResult.model_validate_json(each) for each in connection.scalars(query.limit(limit))]


def tally(connection: sa.Connection, run_id: str, positions: Sequence[int]) -> Tally:
    groups = (calls.c.state, calls.c.attempt)
    query = sa.select(*groups, sa.func.count()).where(_is_scored_among(run_id, positions)).group_by(*groups)
    return Tally.of(len(positions), {(state, attempt): count for state, attempt, count in connection.execute(query)})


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


def of_run(connection: sa.Connection, run_id: str) -> list[CallResult]:
    return list(in_order(connection, run_id))


def for_judging(connection: sa.Connection, run_id: str) -> list[CallResult]:
    """The calls without the fields that no verdict needs, since a run may have 100,000.

    The agent's last phrase stays, since the advice for a silence depends on whether it spoke again.
    """
    unused: dict[str, list[object]] = {"sip_ladder": [], "line_events": [], "stages": []}
    found = in_order(connection, run_id)
    return [call.model_copy(update=unused | {"agent_speech": call.agent_speech[-1:]}) for call in found]


def dialled_by_target(connection: sa.Connection) -> dict[str, int]:
    """Counts the calls that were dialled and have not ended."""
    query = sa.select(runs_table.c.target, sa.func.count()).join_from(runs_table, calls)
    is_dialled = runs.IS_UNFINISHED & _IS_UNENDED & calls.c.state.not_in(("again", "taken"))
    rows = connection.execute(query.where(is_dialled).group_by(runs_table.c.target))
    return {target: count for target, count in rows}  # noqa: C416  (dict() would take it for a mapping)


def attach_recording(connection: sa.Connection, run_id: str, call_id: str, path: str, duration_ms: float) -> bool:
    """Gives a lost call the recording that its restarted worker has found. Returns whether the call was lost."""
    is_it = (calls.c.run_id == run_id) & (calls.c.id == call_id)
    document = connection.scalar(sa.select(calls.c.result).where(is_it))
    if document is None or (call := CallResult.model_validate_json(document)).end_reason != "worker_lost":
        return False
    call.recording, call.duration_ms = path, duration_ms
    connection.execute(calls.update().where(is_it), {"result": call.model_dump_json()})
    return True


def _results_in(connection: sa.Connection, rows: Sequence[Row]) -> list[CallResult]:
    found = {call.id: call for call in (CallResult.model_validate_json(row.result) for row in rows)}
    for call_id, backend, delivery in posts.deliveries_of(connection, found) if found else ():
        found[call_id].note_delivery(backend, delivery)
    for call_id, ruling, stands in rulings.of_calls(connection, found) if found else ():
        (found[call_id].rulings if stands else found[call_id].past_rulings).append(ruling)
    return list(found.values())


def abandon(connection: sa.Connection, run_id: str, position: int, worker: str, error: str) -> None:
    """Gives the run up. It could not end while the call counted as unscored."""
    runs.give_up(connection, run_id, error)
    is_ours = _is_at(run_id, position) & (calls.c.worker == worker) & _IS_UNENDED
    connection.execute(calls.update().where(is_ours), {"state": "again"})
