"""Each probe's latest value for each target. It is kept among the settings, so it outlives its run."""

import json

import sqlalchemy as sa
from pydantic import BaseModel

from simulator.runs.results.result import RunResult
from simulator.service.store.database import insert_unless_there
from simulator.service.store.tables import settings

_PREFIX = "probe "


class LatestProbe(BaseModel):
    target: str
    probe: str
    value: float | None  # None if it was not found in the range that was searched
    at: float


def note(connection: sa.Connection, result: RunResult) -> None:
    """A search that was cut short, or that could not measure a probe, leaves the earlier value."""
    assert result.ended_at
    if result.status != "finished" or result.error:
        return
    for probe, found in sorted(result.probes.items()):  # in one order, so that two runs cannot deadlock
        if found.outcome != "not_measured":
            reading = LatestProbe(target=result.target, probe=probe, value=found.value, at=result.ended_at.timestamp())
            name, value = _PREFIX + json.dumps([result.target, probe]), reading.model_dump_json()
            if not insert_unless_there(connection, settings, name=name, value=value):
                connection.execute(settings.update().filter_by(name=name), {"value": value})


def latest(connection: sa.Connection) -> list[LatestProbe]:
    rows = connection.scalars(sa.select(settings.c.value).where(settings.c.name.startswith(_PREFIX)))
    return list(map(LatestProbe.model_validate_json, rows))
