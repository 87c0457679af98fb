"""A run's report, the data that its pages draw, and people's rulings on its findings."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa
from aiohttp import web

from simulator.report.html.call_view import CallView, call_view
from simulator.report.html.report import report_page, worst_first
from simulator.report.html.run_view import run_view
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import Decision, Ruling, RunResult
from simulator.runs.results.rulings import Export, exported
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import PageQuery, html_reply, paged, reply_with
from simulator.service.http.requests import json_body, query_of
from simulator.service.http.routes import Routes
from simulator.service.storage import run_key
from simulator.service.store import rulings
from simulator.spec.loading.document import Document, Strict

_CALLS_IN_THE_FILE = 20  # so that a copy that is saved alone still shows the worst
_RULING = "/v1/runs/{run}/calls/{call}/findings/{finding}/ruling"

route = Routes()


class NewRuling(Decision, Strict):
    pass


class RulingsQuery(PageQuery):
    run_id: str | None = None


class RulingsPage(Export):
    next: str | None


async def _view_of(request: web.Request, context: ServiceContext, result: RunResult, call_id: str) -> CallView:
    call = await context.database.read(lookups.call, result.id, call_id)
    server = context.config.service.public_url or str(request.url.origin())

    def with_its_waveform() -> CallView:
        with suppress(FileNotFoundError), TemporaryDirectory(dir=context.scratch) as folder:
            if call.recording:
                key = run_key(result.id, call.recording)
                with context.storage.on_this_machine(key, Path(folder)).open("rb") as recording:
                    return call_view(result, call, recording, server)
        return call_view(result, call, None, server)

    return await asyncio.to_thread(with_its_waveform)


@route("GET", f"/v1/runs/{{run}}/{REPORT_FILE}", reply="text/html")
async def get_report(request: web.Request, context: ServiceContext) -> web.Response:
    """A run's report. Its audio plays in a browser that is signed in to the dashboard."""
    result = await context.database.read(lookups.result_for_judging, request.match_info["run"])
    view = await asyncio.to_thread(run_view, result)
    worst = worst_first(result, view)[:_CALLS_IN_THE_FILE]
    inside = {call.id: (await _view_of(request, context, result, call.id)).model_dump_json() for call in worst}
    return html_reply(await asyncio.to_thread(report_page, result, view, inside, is_served=True))


@route("GET", "/v1/runs/{run}/view", reply="application/json")
async def get_run_view(request: web.Request, context: ServiceContext) -> web.Response:
    """What the page of a run draws. Its fields are private, and may change."""
    result = await context.database.read(lookups.result_for_judging, request.match_info["run"])
    return reply_with(await asyncio.to_thread(run_view, result))


@route("GET", "/v1/runs/{run}/calls/{call}/view", reply="application/json")
async def get_call_view(request: web.Request, context: ServiceContext) -> web.Response:
    """What the page of a call draws. Its fields are private, and may change."""
    result = await context.database.read(lookups.heading, request.match_info["run"])
    return reply_with(await _view_of(request, context, result, request.match_info["call"]))


async def _finding_in(request: web.Request, context: ServiceContext) -> tuple[str, int]:
    call = await context.database.read(lookups.call, request.match_info["run"], request.match_info["call"])
    if (number := request.match_info["finding"]) not in map(str, range(len(call.findings))):
        raise ProblemError(HTTPStatus.NOT_FOUND, f"The call has {len(call.findings)} findings, which count from 0.")
    return call.id, int(number)


@route("PUT", _RULING, body=NewRuling, reply=Ruling)
async def put_ruling(request: web.Request, context: ServiceContext) -> web.Response:
    """Confirm or overrule a finding. No verdict changes."""
    decision = Document(await json_body(request)).parse(NewRuling)
    call_id, finding = await _finding_in(request, context)
    ruling = Ruling(finding=finding, ruled_at=datetime.now(UTC), **dict(decision))
    await context.database.write(rulings.put, request.match_info["run"], call_id, ruling)
    return reply_with(ruling)


@route("DELETE", _RULING, status=HTTPStatus.NO_CONTENT)
async def withdraw_ruling(request: web.Request, context: ServiceContext) -> web.Response:
    """Withdraw a ruling"""
    await context.database.write(rulings.delete, *await _finding_in(request, context))
    return web.Response(status=HTTPStatus.NO_CONTENT)


@route("GET", "/v1/rulings", query=RulingsQuery, reply=RulingsPage)
async def list_rulings(request: web.Request, context: ServiceContext) -> web.Response:
    """Export rulings, each with the finding that it rules on, the newest first"""
    query = query_of(request, RulingsQuery)

    def read(connection: sa.Connection) -> RulingsPage:
        rows = rulings.page(connection, query.run_id, query.cursor, query.limit + 1)
        shown, cursor = paged(rows, query.limit, lambda row: row.id)
        found = [
            each
            for row in shown
            for each in exported(row.run_id, lookups.call(connection, row.run_id, row.call_id))
            if each.finding == row.finding
        ]
        return RulingsPage(rulings=found, next=cursor)

    return reply_with(await context.database.read(read))
