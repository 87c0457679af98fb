"""The status of deliveries and alerts, and sending a call again."""

from collections.abc import Sequence
from datetime import UTC, datetime
from http import HTTPStatus

from aiohttp import web
from pydantic import BaseModel, Field

from simulator.backends.alerts.alert import Alert
from simulator.runs.results.result import Delivery, DeliveryStatus
from simulator.scoring.records import Verdict
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import PageQuery, paged, reply_with
from simulator.service.http.requests import json_body, query_of
from simulator.service.http.routes import Routes
from simulator.service.store import posts
from simulator.service.store.database import Row
from simulator.spec.errors import unknown
from simulator.spec.loading.document import Document, Strict

route = Routes()


class _PostsQuery(PageQuery):
    status: DeliveryStatus | None = None
    run_id: str | None = None


class DeliveriesQuery(_PostsQuery):
    backend: str | None = None


class AlertsQuery(_PostsQuery):
    schedule: str | None = None


class CallDelivery(Delivery):
    run_id: str
    call_id: str
    backend: str
    next_attempt_at: datetime | None


class AlertDelivery(Delivery):
    run_id: str
    schedule: str
    channel: str
    verdict: Verdict = Field(description="What it tells of. A pass is a recovery.")
    next_attempt_at: datetime | None


class DeliveriesPage(BaseModel):
    deliveries: list[CallDelivery]
    next: str | None


class AlertsPage(BaseModel):
    alerts: list[AlertDelivery]
    next: str | None


class Resend(Strict):
    run_id: str | None = None
    call_id: str | None = None
    backend: str | None = None
    all: bool = Field(False, description="Those that arrived too. It needs a run_id.")


class Resent(BaseModel):
    deliveries: int


@route("GET", "/v1/deliveries", query=DeliveriesQuery, reply=DeliveriesPage)
async def list_deliveries(request: web.Request, context: ServiceContext) -> web.Response:
    """List the deliveries of calls to backends, the newest first"""
    query = query_of(request, DeliveriesQuery)
    rows, cursor = await _page(context, query, kind="delivery", receiver=query.backend)
    found = [
        CallDelivery.model_validate(_shown(row) | {"call_id": row.subject, "backend": row.receiver}) for row in rows
    ]
    return reply_with(DeliveriesPage(deliveries=found, next=cursor))


@route("GET", "/v1/alerts", query=AlertsQuery, reply=AlertsPage)
async def list_alerts(request: web.Request, context: ServiceContext) -> web.Response:
    """List the alerts of schedules, the newest first"""
    query = query_of(request, AlertsQuery)
    rows, cursor = await _page(context, query, kind="alert", subject=query.schedule)
    found = [
        AlertDelivery(
            **_shown(row),
            schedule=row.subject,
            channel=row.receiver,
            verdict=Alert.model_validate_json(row.alert).verdict,
        )
        for row in rows
    ]
    return reply_with(AlertsPage(alerts=found, next=cursor))


@route("POST", "/v1/deliveries/resend", body=Resend, reply=Resent, status=HTTPStatus.ACCEPTED)
async def resend(request: web.Request, context: ServiceContext) -> web.Response:
    """Send deliveries again now

    An empty object picks all that have failed or wait for a retry. A run's verdict does not change.
    """
    wanted = Document(await json_body(request)).parse(Resend)
    if wanted.all and not wanted.run_id:
        raise ProblemError(HTTPStatus.UNPROCESSABLE_ENTITY, "needs a run_id", "all")
    if wanted.backend is not None and wanted.backend not in context.config.backends:
        raise ProblemError(
            HTTPStatus.UNPROCESSABLE_ENTITY, unknown("backend", wanted.backend, context.config.backends), "backend"
        )
    if wanted.run_id is not None:
        await context.database.read(lookups.run, wanted.run_id)
    equal = _given(run_id=wanted.run_id, subject=wanted.call_id, receiver=wanted.backend)
    count = await context.database.write(
        posts.send_again, equal, ["failed", "retrying", *["delivered", "skipped"] * wanted.all]
    )
    context.notifier.notify()
    return reply_with(Resent(deliveries=count), HTTPStatus.ACCEPTED)


def _given(**values: str | None) -> dict[str, str]:
    return {name: value for name, value in values.items() if value is not None}


async def _page(context: ServiceContext, query: _PostsQuery, **equal: str | None) -> tuple[Sequence[Row], str | None]:
    wanted = _given(status=query.status, run_id=query.run_id, **equal)
    rows = await context.database.read(posts.page, wanted, query.cursor, query.limit + 1)
    return paged(rows, query.limit, lambda row: row.id)


def _shown(row: Row) -> dict[str, object]:
    is_due = row.due_at is not None and row.status != "delivered"
    next_attempt_at = datetime.fromtimestamp(max(row.due_at, row.since), UTC) if is_due else None
    return dict(posts.delivery_in(row)) | {"run_id": row.run_id, "next_attempt_at": next_attempt_at}
