"""The workers that are alive, and the pace that they share."""

import sqlalchemy as sa

from simulator.service.store.database import has_rows, insert_unless_there, now
from simulator.service.store.tables import dial_turns, workers


def join(connection: sa.Connection, worker: str, url: str | None = None) -> None:
    insert_unless_there(connection, workers, id=worker, seen_at=now(connection), url=url)


def renew(connection: sa.Connection, worker: str) -> bool:
    """Returns False if it has been given up for dead."""
    update = workers.update().filter_by(id=worker).values(seen_at=now(connection))
    return connection.execute(update).rowcount == 1


def remove(connection: sa.Connection, worker: str) -> None:
    connection.execute(workers.delete().where(workers.c.id == worker))


def remove_silent(connection: sa.Connection, for_s: float) -> list[str]:
    silent = sa.select(workers.c.id).where(workers.c.seen_at < now(connection) - for_s)
    found: list[str] = list(connection.scalars(silent.with_for_update(skip_locked=True)))
    connection.execute(workers.delete().where(workers.c.id.in_(found)))
    return found


def known(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(workers.c.id)))


def urls(connection: sa.Connection) -> dict[str, str]:
    return {row.id: row.url for row in connection.execute(sa.select(workers.c.id, workers.c.url)) if row.url}


def note_missed(connection: sa.Connection, worker: str) -> None:
    connection.execute(workers.update().filter_by(id=worker).values(missed_at=now(connection)))


def has_missed(connection: sa.Connection, worker: str, within_s: float) -> bool:
    is_recent = workers.c.missed_at >= now(connection) - within_s
    return has_rows(connection, sa.select(workers.c.id).where(workers.c.id == worker, is_recent))


def count_heard(connection: sa.Connection, within_s: float) -> int:
    return connection.scalars(sa.select(sa.func.count()).where(workers.c.seen_at >= now(connection) - within_s)).one()


def take_turn(connection: sa.Connection, name: str, interval_s: float) -> float:
    """Books the next free time to dial. Returns the seconds until then."""
    insert_unless_there(connection, dial_turns, name=name, next_at=0)
    is_ours = dial_turns.c.name == name
    next_at: float = connection.scalar(sa.select(dial_turns.c.next_at).where(is_ours).with_for_update()) or 0
    moment = now(connection)
    connection.execute(dial_turns.update().where(is_ours), {"next_at": max(next_at, moment) + interval_s})
    return max(0, next_at - moment)


def forget_old_turns(connection: sa.Connection) -> None:
    connection.execute(dial_turns.delete().where(dial_turns.c.next_at < now(connection) - 3600))
