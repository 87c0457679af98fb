"""The dashboard's sign-ins. One lasts only while its row does, so any process can end it for all."""

import sqlalchemy as sa

from simulator.service.store.database import has_rows, now
from simulator.service.store.tables import sign_ins


def add(connection: sa.Connection, digest: str, lifetime_s: float) -> None:
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= (moment := now(connection))))
    connection.execute(sign_ins.insert(), {"digest": digest, "expires_at": moment + lifetime_s})


def lasts(connection: sa.Connection, digest: str) -> bool:
    query = sa.select(sign_ins.c.digest).filter_by(digest=digest).where(sign_ins.c.expires_at > now(connection))
    return has_rows(connection, query)


def end(connection: sa.Connection, digest: str) -> None:
    connection.execute(sign_ins.delete().filter_by(digest=digest))
