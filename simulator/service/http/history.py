"""What many runs show together: a schedule's history, and the faults that recur."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from simulator.runs.results.result import Status
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import Summaries
from simulator.service.context import ServiceContext
from simulator.service.http.routes import Routes
from simulator.service.store import failures, runs
from simulator.service.store.database import now
from simulator.spec.loading.document import Strict

route = Routes()


class HistoryQuery(Strict):
    limit: int = Field(100, ge=1, le=1000)


class PastProbe(BaseModel):
    value: float | None
    low: float | None
    high: float | None
    unit: str


class PastRun(BaseModel):
    id: str
    created_at: datetime
    status: Status
    verdict: Verdict | None
    outcome: runs.RunOutcome | None
    metrics: Summaries
    probes: dict[str, PastProbe]


class History(BaseModel):
    runs: list[PastRun]


class FailuresQuery(Strict):
    days: float = Field(30, gt=0, le=36_500, description="Only the runs that ended within this many are counted")
    target: str | None = None


class Failures(BaseModel):
    failures: list[failures.Failure]


@route("GET", "/v1/schedules/{name}/history")
async def get_history(context: ServiceContext, name: str, query: HistoryQuery) -> History:
    """A schedule's latest runs with their metrics or probes, the newest first"""

    def read(connection: sa.Connection) -> list[PastRun]:
        found = runs.headings_of_schedule(connection, name, query.limit)
        return [
            PastRun.model_validate(dict(run) | {"outcome": outcome}, from_attributes=True) for run, outcome in found
        ]

    return History(runs=await context.database.read(read))


@route("GET", "/v1/failures")
async def list_failures(context: ServiceContext, query: FailuresQuery) -> Failures:
    """Why runs did not pass, with one entry for each fault of each target: the 500 most frequent, in that order"""
    since = await context.database.read(now) - query.days * 86_400
    return Failures(failures=await context.database.read(failures.grouped, since, query.target))
