"""Schedules: the definitions that came over HTTP, and the state of every schedule."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from simulator.runs.results.result import Delivery
from simulator.scoring.records import Verdict
from simulator.service.store.database import Row, insert_unless_there, now
from simulator.service.store.tables import schedules
from simulator.spec.config.schedules import Alerting


class LastRun(BaseModel):
    id: str
    verdict: Verdict
    ended_at: datetime


class AlertState(BaseModel):
    last_run: LastRun | None = None  # not one that still awaits confirmation
    failing_since: datetime | None = None
    runs_not_passed: int = 0  # in a row
    alerted_at: datetime | None = None  # None once it has recovered
    rules: Alerting = Alerting()  # of its unfinished run, which a process with another config may end
    remote_ids: dict[str, str] = {}  # what each channel called its last alert
    # These two are by channel too. They outlast the runs, whose alerts are deleted with them.
    delivered_at: dict[str, datetime] = {}
    errors: dict[str, str | None] = {}  # of the last attempt


def alert_state_in(row: Row) -> AlertState:
    return AlertState.model_validate_json(row.standing)


def error_of(alert: Delivery) -> str | None:
    return None if alert.status == "delivered" else alert.error or "it was not sent"


def add(connection: sa.Connection, name: str, definition: str | None, moment: float) -> bool:
    row = {"last_tick": moment, "waiting_since": moment, "skipped_ticks": 0, "standing": AlertState().model_dump_json()}
    return insert_unless_there(connection, schedules, name=name, definition=definition, **row)


def find(connection: sa.Connection, name: str, *, to_change: bool = False) -> Row | None:
    query = schedules.select().where(schedules.c.name == name)
    return connection.execute(query.with_for_update() if to_change else query).first()


def every(connection: sa.Connection) -> list[Row]:
    return sorted(connection.execute(schedules.select()), key=lambda row: row.name)


def change(connection: sa.Connection, /, name: str, **values: Any) -> None:
    connection.execute(schedules.update().where(schedules.c.name == name).values(values))


def note_attempt(connection: sa.Connection, name: str, channel: str, alert: Delivery) -> None:
    if row := find(connection, name, to_change=True):
        state = alert_state_in(row)
        state.errors[channel] = error_of(alert)
        if alert.status == "delivered":
            state.delivered_at[channel] = datetime.fromtimestamp(now(connection), UTC)
        if alert.remote_id:
            state.remote_ids[channel] = alert.remote_id
        change(connection, name, standing=state.model_dump_json())


def delete(connection: sa.Connection, name: str) -> None:
    connection.execute(schedules.delete().where(schedules.c.name == name))
