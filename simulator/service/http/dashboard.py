"""The dashboard's page, its sign-in, and what only it needs."""

import asyncio
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field

from simulator.experiments.probes.names import PROBES
from simulator.languages import all_languages
from simulator.report.html.page import page
from simulator.service.context import ServiceContext
from simulator.service.http.access import SESSIONS
from simulator.service.http.problems import ProblemError
from simulator.service.http.replays import stored_replays
from simulator.service.http.replies import html_reply
from simulator.service.http.routes import Routes
from simulator.service.store import runs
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
    languages: dict[str, str] = Field(description="Those in which smoke and the batteries can be run, by code")
    probes: list[str]
    alerts: dict[str, str] = Field(description="The channels that a schedule can alert, with the kind of each")
    scenarios_in_runs: list[str] = Field(description="By which the list of runs can be filtered")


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
    """The names of the targets, scenarios, languages and probes that a run can have"""
    names = await asyncio.to_thread(Library(context.config.folder).names, "scenario") | {*await stored_replays(context)}
    targets = {name: list(target.params) for name, target in context.config.targets.items()}
    return Choices(
        targets=targets,
        scenarios=sorted(names),
        languages={each.code: each.name for each in all_languages() if each.lines and each.persona},
        probes=list(PROBES),
        alerts={name: channel.kind for name, channel in context.config.alerts.items()},
        scenarios_in_runs=await context.database.read(runs.scenario_names),
    )
