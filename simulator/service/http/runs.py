"""Starting, following, listing and cancelling runs."""

import asyncio
import hashlib
import json
from contextlib import suppress

import sqlalchemy as sa
import structlog
from aiohttp import web
from pydantic import BaseModel, Field

from simulator.runs.results.result import MAX_CALLS_IN_DOCUMENT, CallResult, RunResult, Status
from simulator.scoring.records import Verdict
from simulator.service.conclusions import end_if_due
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.idempotency import KEY_HEADER, key_is_taken, key_of
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import PageQuery, paged
from simulator.service.http.requests import json_body
from simulator.service.http.routes import Routes
from simulator.service.http.waiting import LONG_POLLS
from simulator.service.planning import plan_from, secrets_of
from simulator.service.store import calls, posts, runs
from simulator.service.store.database import DatabaseDown
from simulator.spec.config.run_request import RunRequest
from simulator.spec.loading.document import Document, Strict, listed
from simulator.spec.readers import worded, written_for

log = structlog.get_logger(__name__)

MAX_WAIT_S = 3600

route = Routes()


class RunQuery(Strict):
    wait: float = Field(0, ge=0, le=MAX_WAIT_S, description="Seconds to wait for the run to end")
    calls: bool = Field(True, description="Whether the reply holds the calls")


class RunsQuery(PageQuery):
    status: Status | None = None
    verdict: Verdict | None = None
    target: str | None = None
    schedule: str | None = None
    scenario: str | None = None
    label: list[str] = Field(default_factory=list, max_length=20, description="NAME=VALUE")
    failure: str | None = Field(None, description="The `id` of one in the list of failures")
    days: float | None = Field(None, gt=0, le=36_500, description="Those that ended within this many")


class RunsPage(BaseModel):
    runs: list[runs.RunSummary]
    next: str | None


class CallsQuery(PageQuery):
    verdict: Verdict | None = None


class CallsPage(BaseModel):
    calls: list[CallResult]
    next: str | None


@route("POST", "/v1/runs", body=RunRequest, reply=RunResult, status=202, headers=KEY_HEADER)
async def create_run(request: web.Request, context: ServiceContext) -> web.Response:
    """Start a run

    The target is the name of one in the service's config file. A scenario is a name, or is written in place.
    With `experiment`, the run is a probe, a hunt or a comparison, and the reply's `planned_calls` is its budget.
    """
    body, key = await json_body(request), key_of(request)
    # Without its secrets, since a PIN could be found from the hash by trying them all.
    names = [body.get("target"), *listed(body.get("against"))] if isinstance(body, dict) else []
    secrets = secrets_of(dict.fromkeys(name for name in names if isinstance(name, str)), context.config)
    request_hash = hashlib.sha256(secrets.concealed(json.dumps(body, sort_keys=True)).encode()).hexdigest()
    earlier = await context.database.read(runs.with_key, key) if key else None
    if earlier is None:
        if await context.database.read(runs.count_unfinished) >= (limit := context.config.service.max_queued_runs):
            detail = f"The queue is full: max_queued_runs is {limit}. Try again later, or cancel some."
            raise ProblemError(429, detail, headers={"Retry-After": "5"})
        document = Document(body)
        plan = await asyncio.to_thread(plan_from, document.parse(RunRequest), document, context.config, context.sounds)
        if await context.database.write(runs.add, plan, key, request_hash):
            context.notifier.notify()
            log.info("run accepted", run_id=plan.id, target=plan.target, planned_calls=plan.size)
            return await _reply(context, plan.id, 202)
        earlier = await context.database.read(runs.with_key, key or "")
    if earlier is None or earlier.request_hash != request_hash:
        raise key_is_taken()
    return await _reply(context, earlier.id, 202)


@route("GET", "/v1/runs")
async def list_runs(context: ServiceContext, query: RunsQuery) -> RunsPage:
    """List runs, the newest first"""
    if not all("=" in label for label in query.label):
        raise ProblemError(400, "is written NAME=VALUE", "label")
    labels = [(name, value) for name, _, value in (label.partition("=") for label in query.label)]
    equal = query.model_dump(include={"status", "verdict", "target", "schedule"}, exclude_none=True)
    others = query.model_dump(include={"scenario", "failure", "days"})
    rows = await context.database.read(runs.page, equal, labels, query.cursor, query.limit + 1, **others)
    shown, cursor = paged(rows, query.limit, lambda row: row.number)
    return RunsPage(runs=await context.database.read(runs.summaries_of, shown), next=cursor)


@route("GET", "/v1/runs/{run}", reply=RunResult)
async def get_run(request: web.Request, context: ServiceContext, run: str, query: RunQuery) -> web.Response:
    """A run's result

    An experiment that is running has what it had found by the end of its last round.
    Past 1,000 calls, `calls` is empty, and they are in the paged list.
    """
    if query.wait:
        with suppress(DatabaseDown):  # it may be back before the time is up
            if (await context.database.read(lookups.run, run)).status not in runs.UNFINISHED:
                return await _reply(context, run, with_calls=query.calls)
        await request.app[LONG_POLLS].until_ended(run, query.wait)
    return await _reply(context, run, with_calls=query.calls)


@route("GET", "/v1/runs/{run}/calls")
async def list_calls(context: ServiceContext, run: str, query: CallsQuery) -> CallsPage:
    """List a run's calls, in the order in which they ended

    The cursor is a count of calls, so that a live run can be followed.
    """
    await context.database.read(lookups.run, run)
    found = await context.database.read(calls.page, run, query.cursor or 0, query.limit + 1, query.verdict)
    shown, cursor = paged(found, query.limit, lambda pair: pair[0])
    return CallsPage(calls=[call for _, call in shown], next=cursor)


@route("POST", "/v1/runs/{run}/cancel", reply=RunResult)
async def cancel_run(context: ServiceContext, run: str) -> web.Response:
    """Cancel a run

    Live calls are hung up, and what was recorded is kept. Its status is `cancelled` once they have been scored.
    A run that has ended stays as it is.
    """
    if await context.database.write(runs.change, run, is_cancelled=True):
        log.info("run cancelled", run_id=run)
        context.notifier.notify()
        with written_for("page"):  # its result is stored
            await end_if_due(context, await context.database.read(lookups.run, run))
    return await _reply(context, run)


@route("DELETE", "/v1/runs/{run}", status=204)
async def delete_run(context: ServiceContext, run: str) -> None:
    """Delete a run that has ended, with its recordings and the deliveries that it still owes"""
    if (await context.database.read(lookups.run, run)).status in runs.UNFINISHED:
        raise ProblemError(409, "The run has not ended. Cancel it first.")
    if await context.database.read(posts.has_an_unsent_alert, run):
        where = worded("GET /v1/alerts", page="Its schedule's page")
        raise ProblemError(409, f"The run's alert has not been sent yet. {where} says why.")
    await context.delete_run(run)
    log.info("run deleted", run_id=run)


async def _reply(context: ServiceContext, run_id: str, status: int = 200, *, with_calls: bool = True) -> web.Response:
    def document(connection: sa.Connection) -> str:
        result = lookups.heading(connection, run_id)
        if result.status == "queued" or result.waiting_for:
            lease_s = context.config.service.lease / 1000
            result.waiting_for = runs.waiting_for(connection, run_id, lease_s, result.waiting_for)
        if with_calls and result.planned_calls <= MAX_CALLS_IN_DOCUMENT:
            result.calls = calls.of_run(connection, run_id)
        return result.document()

    headers = {"Location": f"/v1/runs/{run_id}"} if status == 202 else None
    return web.json_response(text=await context.database.read(document), status=status, headers=headers)
