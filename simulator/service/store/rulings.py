"""People's rulings on findings. One that is replaced or withdrawn moves to the past ones, and none is deleted."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from simulator.runs.results.result import Ruling
from simulator.service.store.database import Row
from simulator.service.store.tables import past_rulings, rulings


def add(connection: sa.Connection, run_id: str, call_id: str, ruling: Ruling) -> None:
    """The caller holds the run's row. A withdrawal needs a ruling that stands."""
    about = {"run_id": run_id, "call_id": call_id}
    removal = rulings.delete().filter_by(call_id=call_id, finding=ruling.finding)
    stood = connection.execute(removal.returning(rulings.c.id, rulings.c.ruling)).first()
    if stood:
        connection.execute(past_rulings.insert(), about | {"ruling_id": stood.id, "ruling": stood.ruling})
    if ruling.decision == "withdrawn":
        assert stood
        connection.execute(past_rulings.insert(), about | {"ruling_id": stood.id, "ruling": ruling.model_dump_json()})
    else:
        connection.execute(rulings.insert(), about | {"finding": ruling.finding, "ruling": ruling.model_dump_json()})


def of_calls(connection: sa.Connection, call_ids: Collection[str]) -> Iterator[tuple[str, Ruling, bool]]:
    """With whether each stands. It is one statement, so that a ruling that moves meanwhile is read exactly once."""

    def among(table: sa.Table, order: sa.Column[int]) -> sa.Select[str, str, bool, int]:
        columns = (table.c.call_id, table.c.ruling, sa.literal(table is rulings).label("stands"), order.label("place"))
        return sa.select(*columns).where(table.c.call_id.in_(list(call_ids)))

    both = sa.union_all(among(rulings, rulings.c.finding), among(past_rulings, past_rulings.c.id)).order_by("place")
    return ((row.call_id, ruling_in(row), row.stands) for row in connection.execute(both))


def ruling_in(row: Row) -> Ruling:
    return Ruling.model_validate_json(row.ruling)


def page(connection: sa.Connection, run_id: str | None, before: int | None, limit: int) -> list[Row]:
    query = rulings.select().order_by(rulings.c.id.desc()).limit(limit)
    query = query if run_id is None else query.filter_by(run_id=run_id)
    return list(connection.execute(query if before is None else query.where(rulings.c.id < before)))


def past_between(connection: sa.Connection, run_id: str | None, first: int, before: int | None) -> list[Row]:
    """The past rulings that would be on the page of those ids if they still stood, with their withdrawals."""
    ruling_id = past_rulings.c.ruling_id
    query = past_rulings.select().where(ruling_id >= first).order_by(past_rulings.c.id.desc())
    query = query if run_id is None else query.filter_by(run_id=run_id)
    return list(connection.execute(query if before is None else query.where(ruling_id < before)))
