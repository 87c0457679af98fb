"""People's rulings on findings."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from simulator.runs.results.result import Ruling
from simulator.service.store import runs
from simulator.service.store.database import Row
from simulator.service.store.tables import rulings


def put(connection: sa.Connection, run_id: str, call_id: str, ruling: Ruling) -> None:
    if runs.find(connection, run_id, to_change=True):
        delete(connection, call_id, ruling.finding)
        row = {"run_id": run_id, "call_id": call_id, "finding": ruling.finding, "ruling": ruling.model_dump_json()}
        connection.execute(rulings.insert(), row)


def delete(connection: sa.Connection, call_id: str, finding: int) -> None:
    connection.execute(rulings.delete().filter_by(call_id=call_id, finding=finding))


def of_calls(connection: sa.Connection, call_ids: Collection[str]) -> Iterator[tuple[str, Ruling]]:
    rows = connection.execute(rulings.select().where(rulings.c.call_id.in_(list(call_ids))).order_by(rulings.c.finding))
    return ((row.call_id, Ruling.model_validate_json(row.ruling)) for row in rows)


def page(connection: sa.Connection, run_id: str | None, before: int | None, limit: int) -> list[Row]:
    query = rulings.select().order_by(rulings.c.id.desc()).limit(limit)
    query = query if run_id is None else query.filter_by(run_id=run_id)
    return list(connection.execute(query if before is None else query.where(rulings.c.id < before)))
