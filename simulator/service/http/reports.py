"""A run's report, and the data that its pages draw."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from simulator.report.html.call_view import CallView, call_view
from simulator.report.html.report import report_page, worst_first
from simulator.report.html.run_view import RunView, run_view
from simulator.runs.plan.plan import Plan
from simulator.runs.results.breaches import breaches_of
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import CallResult, RunResult, ThresholdResult
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.replies import html_reply
from simulator.service.http.routes import Routes
from simulator.service.storage import run_key
from simulator.service.store import runs

_CALLS_IN_THE_FILE = 20  # so that a copy that is saved alone still shows the worst

route = Routes()


async def _as_it_stands(context: ServiceContext, run_id: str) -> RunResult:
    """A run that goes on gets the thresholds that its calls break so far, or those calls would show as passes."""
    result = await context.database.read(lookups.result_for_judging, run_id)
    if _is_yet_to_be_judged(result) and result.calls and (plan := await context.database.read(runs.plan, run_id)):
        result.thresholds = await asyncio.to_thread(_broken_so_far, plan, result.calls)
    return result


def _is_yet_to_be_judged(result: RunResult) -> bool:
    return result.status in runs.UNFINISHED and not result.experiment


def _broken_so_far(plan: Plan, calls: Sequence[CallResult]) -> list[ThresholdResult]:
    """Not one that no call is to blame for, such as a count that is still to be reached."""
    so_far = conclude(plan, calls)
    return [each for each in so_far.thresholds if breaches_of(so_far, each)]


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
    result = await _as_it_stands(context, run)
    view = await asyncio.to_thread(run_view, result)
    worst = worst_first(result, view)[:_CALLS_IN_THE_FILE]
    inside = {call.id: (await _view_of(request, context, result, call.id)).model_dump_json() for call in worst}
    return html_reply(await asyncio.to_thread(report_page, result, view, inside, is_served=True))


@route("GET", "/v1/runs/{run}/view", reply="application/json")
async def get_run_view(context: ServiceContext, run: str) -> RunView:
    """What the page of a run draws. Its fields are private, and may change."""
    return await asyncio.to_thread(run_view, await _as_it_stands(context, run))


@route("GET", "/v1/runs/{run}/calls/{call}/view", reply="application/json")
async def get_call_view(request: web.Request, context: ServiceContext, run: str, call: str) -> CallView:
    """What the page of a call draws. Its fields are private, and may change."""
    result = await context.database.read(lookups.heading, run)
    if _is_yet_to_be_judged(result):
        result = await _as_it_stands(context, run)
    return await _view_of(request, context, result, call)
