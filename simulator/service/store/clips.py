"""When each stored clip was last used."""

import sqlalchemy as sa

from simulator.service.store.database import insert_unless_there, now
from simulator.service.store.runs import IS_UNFINISHED
from simulator.service.store.tables import clips, runs, schedules


def add(connection: sa.Connection, digest: str) -> None:
    if not use(connection, digest):
        insert_unless_there(connection, clips, digest=digest, used_at=now(connection))


def use(connection: sa.Connection, digest: str) -> bool:
    """Marks the clip as used now. Returns whether it is there."""
    update = clips.update().filter_by(digest=digest).values(used_at=now(connection))
    return connection.execute(update).rowcount == 1


def expired(connection: sa.Connection, unused_since: float) -> list[str]:
    in_a_schedule = sa.exists().where(schedules.c.definition.contains(clips.c.digest))
    in_a_run = sa.exists().where(IS_UNFINISHED, runs.c.plan.contains(clips.c.digest))
    query = sa.select(clips.c.digest).where(clips.c.used_at < unused_since, ~in_a_schedule, ~in_a_run)
    return list(connection.scalars(query))


def delete(connection: sa.Connection, digest: str, unused_since: float) -> bool:
    if_unused = clips.delete().where(clips.c.digest == digest, clips.c.used_at < unused_since)
    return connection.execute(if_unused).rowcount == 1
