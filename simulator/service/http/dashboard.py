"""The dashboard's page, its sign-in, and what only it needs."""

import asyncio
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

import sqlalchemy as sa
from aiohttp import web
from pydantic import BaseModel, Field

from simulator.report.html.page import page
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import Summaries
from simulator.service.context import ServiceContext
from simulator.service.http.problems import ProblemError
from simulator.service.http.replays import stored_replays
from simulator.service.http.replies import html_reply, reply_with
from simulator.service.http.requests import json_body, query_of
from simulator.service.http.routes import Routes
from simulator.service.http.sessions import SESSIONS
from simulator.service.store import failures, runs
from simulator.service.store.database import now
from simulator.spec.loading.document import Document, Strict
from simulator.spec.loading.library import Library

_SCRIPTS = tuple(
    Path(__file__).with_name("web") / f"{name}.js" for name in ("runs", "monitoring", "forms", "dashboard")
)

route = Routes()


class SignIn(Strict):
    token: str


class Session(BaseModel):
    needs_a_token: bool
    is_signed_in: bool


class Choices(BaseModel):
    targets: dict[str, list[str]] = Field(description="With the params of each")
    scenarios: list[str]


class HistoryQuery(Strict):
    limit: int = Field(100, ge=1, le=1000)


class PastRun(BaseModel):
    id: str
    created_at: datetime
    verdict: Verdict | None
    metrics: Summaries


class History(BaseModel):
    runs: list[PastRun]


class FailuresQuery(Strict):
    days: float = Field(30, gt=0, le=36_500, description="Those that were seen within this many")
    target: str | None = None


class Failures(BaseModel):
    failures: list[failures.Failure]


@route("GET", "/", reply="text/html", is_open=True)
async def get_dashboard(request: web.Request, context: ServiceContext) -> web.Response:
    """The dashboard. The page itself holds no data."""
    return html_reply(page("ringtest", _SCRIPTS, ["The dashboard needs JavaScript."], {}))


@route("GET", "/session", reply=Session, is_open=True)
async def get_session(request: web.Request, context: ServiceContext) -> web.Response:
    """Whether this browser is signed in"""
    sessions = request.app[SESSIONS]
    is_signed_in = not sessions.needs_a_token or sessions.is_signed_in(request)
    return reply_with(Session(needs_a_token=sessions.needs_a_token, is_signed_in=is_signed_in))


@route("POST", "/session", body=SignIn, status=HTTPStatus.NO_CONTENT, is_open=True)
async def sign_in(request: web.Request, context: ServiceContext) -> web.Response:
    """Sign a browser in with the token"""
    sessions, response = request.app[SESSIONS], web.Response(status=HTTPStatus.NO_CONTENT)
    if not sessions.is_the_token(Document(await json_body(request)).parse(SignIn).token):
        raise ProblemError(HTTPStatus.UNAUTHORIZED, "That is not this service's token.")
    sessions.begin(response, is_secure=request.headers.get("Origin", "").startswith("https:"))
    return response


@route("DELETE", "/session", status=HTTPStatus.NO_CONTENT, is_open=True)
async def sign_out(request: web.Request, context: ServiceContext) -> web.Response:
    """Sign this browser out"""
    request.app[SESSIONS].end(response := web.Response(status=HTTPStatus.NO_CONTENT))
    return response


@route("GET", "/v1/choices", reply=Choices)
async def get_choices(request: web.Request, context: ServiceContext) -> web.Response:
    """The names of the targets and scenarios that a run can have"""
    names = await asyncio.to_thread(Library(context.config.folder).names, "scenario") | {*await stored_replays(context)}
    targets = {name: list(target.params) for name, target in context.config.targets.items()}
    return reply_with(Choices(targets=targets, scenarios=sorted(names)))


@route("GET", "/v1/schedules/{name}/history", query=HistoryQuery, reply=History)
async def get_history(request: web.Request, context: ServiceContext) -> web.Response:
    """A schedule's latest runs with their metrics, the newest first"""
    limit = query_of(request, HistoryQuery).limit

    def read(connection: sa.Connection) -> list[PastRun]:
        found = runs.headings_of_schedule(connection, request.match_info["name"], limit)
        return [PastRun.model_validate(each, from_attributes=True) for each in found]

    return reply_with(History(runs=await context.database.read(read)))


@route("GET", "/v1/failures", query=FailuresQuery, reply=Failures)
async def list_failures(request: web.Request, context: ServiceContext) -> web.Response:
    """Why runs did not pass, by target, scenario and metric: the 500 that were seen last"""
    query = query_of(request, FailuresQuery)
    since = await context.database.read(now) - query.days * 86_400
    return reply_with(Failures(failures=await context.database.read(failures.grouped, since, query.target)))
