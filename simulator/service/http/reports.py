"""A run's report, and the data that its pages draw."""

import asyncio
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from simulator.report.html.call_view import CallView, call_view
from simulator.report.html.report import report_page, worst_first
from simulator.report.html.run_view import RunView, run_view
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import RunResult
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.replies import html_reply
from simulator.service.http.routes import Routes
from simulator.service.storage import run_key

_CALLS_IN_THE_FILE = 20  # so that a copy that is saved alone still shows the worst

route = Routes()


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
async def get_report(request: web.Request, context: ServiceContext, run: str) -> web.Response:
    """A run's report. Its audio plays in a browser that is signed in to the dashboard."""
    result = await context.database.read(lookups.result_for_judging, run)
    view = await asyncio.to_thread(run_view, result)
    worst = worst_first(result, view)[:_CALLS_IN_THE_FILE]
    inside = {call.id: (await _view_of(request, context, result, call.id)).model_dump_json() for call in worst}
    return html_reply(await asyncio.to_thread(report_page, result, view, inside, is_served=True))


@route("GET", "/v1/runs/{run}/view", reply="application/json")
async def get_run_view(context: ServiceContext, run: str) -> RunView:
    """What the page of a run draws. Its fields are private, and may change."""
    return await asyncio.to_thread(run_view, await context.database.read(lookups.result_for_judging, run))


@route("GET", "/v1/runs/{run}/calls/{call}/view", reply="application/json")
async def get_call_view(request: web.Request, context: ServiceContext, run: str, call: str) -> CallView:
    """What the page of a call draws. Its fields are private, and may change."""
    return await _view_of(request, context, await context.database.read(lookups.heading, run), call)
