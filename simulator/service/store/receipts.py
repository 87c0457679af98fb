"""What became of each request with an Idempotency-Key, for a day."""

import sqlalchemy as sa

from simulator.service.store.database import Row, insert_unless_there, now
from simulator.service.store.tables import receipts

_KEPT_FOR_S = 86_400


def claim(connection: sa.Connection, key_digest: str, request_digest: str, location: str) -> Row | None:
    """Returns the receipt of the first request with this key, which may be this one. None if it was just given up."""
    connection.execute(receipts.delete().where(receipts.c.created_at < (moment := now(connection)) - _KEPT_FOR_S))
    row = {"key_digest": key_digest, "request_digest": request_digest, "location": location, "created_at": moment}
    insert_unless_there(connection, receipts, **row)
    return connection.execute(receipts.select().filter_by(key_digest=key_digest)).first()


def complete(connection: sa.Connection, key_digest: str, reply: str) -> None:
    connection.execute(receipts.update().filter_by(key_digest=key_digest), {"reply": reply})


def give_up(connection: sa.Connection, key_digest: str) -> str | None:
    """Frees the key, unless a twin of the request has succeeded meanwhile. Returns that one's reply."""
    connection.execute(receipts.delete().filter_by(key_digest=key_digest, reply=None))
    reply: str | None = connection.scalar(sa.select(receipts.c.reply).filter_by(key_digest=key_digest))
    return reply


def forget(connection: sa.Connection, location: str) -> None:
    connection.execute(receipts.delete().filter_by(location=location))
