"""The dashboard's page, its sign-in, and what only it needs."""

import asyncio
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from aiohttp import web
from pydantic import BaseModel, Field

from simulator.experiments.probes.names import PROBES
from simulator.report.html.page import page
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import Summaries
from simulator.service.context import ServiceContext
from simulator.service.http.access import SESSIONS
from simulator.service.http.problems import ProblemError
from simulator.service.http.replays import stored_replays
from simulator.service.http.replies import html_reply
from simulator.service.http.routes import Routes
from simulator.service.store import failures, runs
from simulator.service.store.database import now
from simulator.spec.loading.document import Strict
from simulator.spec.loading.library import Library

_WEB = Path(__file__).with_name("web")
# dashboard.js starts the page, so it comes last. The others only define things, in any order.
_SCRIPTS = (*sorted(each for each in _WEB.glob("*.js") if each.stem != "dashboard"), _WEB / "dashboard.js")
_STYLES = tuple(sorted(_WEB.glob("*.css")))
route = Routes()


class SignIn(Strict):
    token: str


class Session(BaseModel):
    needs_a_token: bool
    is_signed_in: bool


class Choices(BaseModel):
    targets: dict[str, list[str]] = Field(description="With the params of each")
    scenarios: list[str]
    probes: list[str]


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
    verdict: Verdict | None
    metrics: Summaries
    probes: dict[str, PastProbe]


class History(BaseModel):
    runs: list[PastRun]


class FailuresQuery(Strict):
    days: float = Field(30, gt=0, le=36_500, description="Those that were seen within this many")
    target: str | None = None


class Failures(BaseModel):
    failures: list[failures.Failure]


@route("GET", "/", reply="text/html", is_open=True)
async def get_dashboard() -> web.Response:
    """The dashboard. The page itself holds no data."""
    return html_reply(page("ringtest", _SCRIPTS, ["The dashboard needs JavaScript."], {"root": '""'}, _STYLES))


@route("GET", "/session", is_open=True)
async def get_session(request: web.Request) -> Session:
    """Whether this browser is signed in"""
    sessions = request.app[SESSIONS]
    is_signed_in = not sessions.needs_a_token or await sessions.is_signed_in(request)
    return Session(needs_a_token=sessions.needs_a_token, is_signed_in=is_signed_in)


@route("POST", "/session", status=204, is_open=True)
async def sign_in(request: web.Request, body: SignIn) -> web.Response:
    """Sign a browser in with the token"""
    if not request.app[SESSIONS].is_the_token(body.token):
        raise ProblemError(401, "That is not this service's token.")
    return await request.app[SESSIONS].sign_in(request)


@route("DELETE", "/session", status=204, is_open=True)
async def sign_out(request: web.Request) -> web.Response:
    """End this browser's sign-in. A copy of its cookie stops working too."""
    return await request.app[SESSIONS].sign_out(request)


@route("GET", "/v1/choices")
async def get_choices(context: ServiceContext) -> Choices:
    """The names of the targets, scenarios and probes that a run can have"""
    names = await asyncio.to_thread(Library(context.config.folder).names, "scenario") | {*await stored_replays(context)}
    targets = {name: list(target.params) for name, target in context.config.targets.items()}
    return Choices(targets=targets, scenarios=sorted(names), probes=list(PROBES))


@route("GET", "/v1/schedules/{name}/history")
async def get_history(context: ServiceContext, name: str, query: HistoryQuery) -> History:
    """A schedule's latest runs with their metrics or probes, the newest first"""

    def read(connection: sa.Connection) -> list[PastRun]:
        found = runs.headings_of_schedule(connection, name, query.limit)
        return [PastRun.model_validate(each, from_attributes=True) for each in found]

    return History(runs=await context.database.read(read))


@route("GET", "/v1/failures")
async def list_failures(context: ServiceContext, query: FailuresQuery) -> Failures:
    """Why runs did not pass, by target, scenario and metric: the 500 that were seen last"""
    since = await context.database.read(now) - query.days * 86_400
    return Failures(failures=await context.database.read(failures.grouped, since, query.target))
