"""The status of deliveries and alerts, and sending a call again."""

from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from simulator.backends.alerts.alert import Alert
from simulator.runs.results.result import Delivery, DeliveryStatus
from simulator.scoring.records import Verdict
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import PageQuery, paged
from simulator.service.http.routes import Routes
from simulator.service.store import posts
from simulator.service.store.database import Row
from simulator.spec.errors import unknown
from simulator.spec.loading.document import Strict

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


@route("GET", "/v1/deliveries")
async def list_deliveries(context: ServiceContext, query: DeliveriesQuery) -> DeliveriesPage:
    """List the deliveries of calls to backends, the newest first"""
    rows, cursor = await _page(context, query, kind="delivery", receiver=query.backend)
    found = [CallDelivery(**_shown(row), call_id=row.subject, backend=row.receiver) for row in rows]
    return DeliveriesPage(deliveries=found, next=cursor)


@route("GET", "/v1/alerts")
async def list_alerts(context: ServiceContext, query: AlertsQuery) -> AlertsPage:
    """List the alerts of schedules, the newest first"""
    rows, cursor = await _page(context, query, kind="alert", subject=query.schedule)
    found = []
    for row in rows:
        verdict = Alert.model_validate_json(row.alert).verdict
        found.append(AlertDelivery(**_shown(row), schedule=row.subject, channel=row.receiver, verdict=verdict))
    return AlertsPage(alerts=found, next=cursor)


@route("POST", "/v1/deliveries/resend", status=202)
async def resend(context: ServiceContext, body: Resend) -> Resent:
    """Send deliveries again now

    An empty object picks all that have failed or wait for a retry. A run's verdict does not change.
    """
    if body.all and not body.run_id:
        raise ProblemError(422, "needs a run_id", "all")
    if body.backend is not None and body.backend not in context.config.backends:
        raise ProblemError(422, unknown("backend", body.backend, context.config.backends), "backend")
    if body.run_id is not None:
        await context.database.read(lookups.run, body.run_id)
    equal = _given(run_id=body.run_id, subject=body.call_id, receiver=body.backend)
    statuses = ["failed", "retrying", "delivered", "skipped"] if body.all else ["failed", "retrying"]
    count = await context.database.write(posts.send_again, equal, statuses)
    context.notifier.notify()
    return Resent(deliveries=count)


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
