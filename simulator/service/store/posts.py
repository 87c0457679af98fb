"""The outbox: deliveries and alerts. Each is written in the same transaction as the result that it reports."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

import sqlalchemy as sa

from simulator.runs.results.result import Delivery
from simulator.service.store.database import Row, has_rows, now
from simulator.service.store.tables import posts, workers

Kind = Literal["delivery", "alert"]

_IS_A_DELIVERY = posts.c.kind == "delivery"


def add(
    connection: sa.Connection, kind: Kind, receiver: str, run_id: str, subject: str, alert: str | None = None
) -> None:
    row = {"kind": kind, "receiver": receiver, "run_id": run_id, "subject": subject, "alert": alert}
    connection.execute(posts.insert(), row | _pending_row(connection))


def _pending_row(connection: sa.Connection) -> dict[str, Any]:
    moment, delivery = now(connection), Delivery().model_dump_json()
    return {"status": "pending", "due_at": moment, "not_before": 0, "since": moment, "delivery": delivery}


def delivery_in(row: Row) -> Delivery:
    return Delivery.model_validate_json(row.delivery)


def deliveries_of(connection: sa.Connection, call_ids: Collection[str]) -> Iterator[tuple[str, str, Delivery]]:
    rows = connection.execute(posts.select().where(_IS_A_DELIVERY, posts.c.subject.in_(list(call_ids))))
    return ((row.subject, row.receiver, delivery_in(row)) for row in rows)


def _is_free(connection: sa.Connection, worker: str, active: Collection[int]) -> sa.ColumnElement[bool]:
    others = sa.select(workers.c.id).where(workers.c.id != worker)
    earlier = posts.alias()
    # A recovery must not overtake the failure before it.
    is_behind = sa.exists().where(
        earlier.c.kind == "alert",
        earlier.c.subject == posts.c.subject,
        earlier.c.receiver == posts.c.receiver,
        earlier.c.due_at.is_not(None),
        earlier.c.id < posts.c.id,
    )
    is_unheld = posts.c.worker.is_(None) | posts.c.worker.not_in(others)
    return (posts.c.due_at <= now(connection)) & is_unheld & posts.c.id.not_in(active) & (_IS_A_DELIVERY | ~is_behind)


def receivers_due(connection: sa.Connection, worker: str, active: Collection[int]) -> list[tuple[Kind, str]]:
    query = sa.select(posts.c.kind, posts.c.receiver).where(_is_free(connection, worker, active)).distinct()
    return [(kind, receiver) for kind, receiver in connection.execute(query)]


def take(
    connection: sa.Connection, worker: str, active: Collection[int], kind: Kind, receiver: str, limit: int
) -> list[Row]:
    query = posts.select().filter_by(kind=kind, receiver=receiver).where(_is_free(connection, worker, active))
    rows = connection.execute(query.order_by(posts.c.due_at).limit(limit).with_for_update(skip_locked=True)).all()
    connection.execute(posts.update().where(posts.c.id.in_([row.id for row in rows])), {"worker": worker})
    return list(rows)


def record(
    connection: sa.Connection, taken: Row, worker: str, delivery: Delivery, due_in_s: float | None, retry_after_s: float
) -> None:
    moment = now(connection)
    row = {
        "worker": None,
        "status": delivery.status,
        "delivery": delivery.model_dump_json(),
        "due_at": None if due_in_s is None else moment + due_in_s,
        "not_before": moment + retry_after_s,
        "since": moment if delivery.status == "delivered" and taken.status != "delivered" else taken.since,
    }
    connection.execute(posts.update().where(posts.c.id == taken.id, posts.c.worker == worker), row)


def retry_now(connection: sa.Connection) -> None:
    """Ends the back-off of all that waits to be tried again. A Retry-After still holds."""
    connection.execute(posts.update().where(posts.c.status == "retrying").values(due_at=posts.c.not_before))


def send_again(connection: sa.Connection, equal: Mapping[str, str], statuses: Collection[str]) -> int:
    chosen = posts.update().filter_by(**equal).where(_IS_A_DELIVERY, posts.c.status.in_(statuses))
    return connection.execute(chosen, _pending_row(connection) | {"worker": None}).rowcount


def page(connection: sa.Connection, equal: Mapping[str, str], before: int | None, limit: int) -> list[Row]:
    query = posts.select().filter_by(**equal).order_by(posts.c.id.desc()).limit(limit)
    return list(connection.execute(query if before is None else query.where(posts.c.id < before)))


def has_untried(connection: sa.Connection, run_id: str) -> bool:
    return has_rows(connection, sa.select(posts.c.id).filter_by(run_id=run_id, status="pending"))


def has_a_newer(connection: sa.Connection, row: Row) -> bool:
    same = sa.select(posts.c.id).filter_by(kind=row.kind, subject=row.subject, receiver=row.receiver)
    return has_rows(connection, same.where(posts.c.id > row.id))


def has_an_unsent_alert(connection: sa.Connection, run_id: str) -> bool:
    alerts = sa.select(posts.c.id).filter_by(run_id=run_id, kind="alert")
    return has_rows(connection, alerts.where(posts.c.due_at.is_not(None)))


def pending_calls(connection: sa.Connection, run_id: str) -> list[str]:
    query = sa.select(posts.c.subject).where(posts.c.run_id == run_id, posts.c.due_at.is_not(None))
    return list(dict.fromkeys(connection.scalars(query.order_by(posts.c.id.desc()))))


def counts(connection: sa.Connection) -> list[Row]:
    """Counts the posts that have not arrived, by kind, receiver and status."""
    groups = (posts.c.kind, posts.c.receiver, posts.c.status)
    query = sa.select(*groups, sa.func.count()).where(posts.c.status.in_(("pending", "retrying", "failed")))
    return list(connection.execute(query.group_by(*groups)))
