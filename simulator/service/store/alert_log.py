"""Whether a schedule's alerts arrive, from what the outbox has tried."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa
from more_itertools import map_reduce
from pydantic import BaseModel, Field

from simulator.service.store.database import Row
from simulator.service.store.posts import delivery_in
from simulator.service.store.schedules import AlertState, error_of
from simulator.service.store.tables import posts
from simulator.spec.config.alerts import AlertChannel

Sent = Mapping[tuple[str, str], list[Row]]  # by schedule and channel: the newest alert of each status, with a count


class ChannelHealth(BaseModel):
    channel: str
    kind: str | None = Field(description="Null if the config file no longer has the channel")
    status: Literal["none_sent", "sending", "delivered", "failing"]
    error: str | None = Field(description="Why it is failing")
    delivered_at: datetime | None = Field(description="When an alert last arrived")
    waiting: int = Field(description="Alerts that have yet to arrive, and will be tried")


def of_schedules(connection: sa.Connection, names: Collection[str]) -> Sent:
    counts = sa.select(sa.func.max(posts.c.id).label("newest"), sa.func.count().label("alerts"))
    counts = counts.where(posts.c.kind == "alert", posts.c.subject.in_(names))
    groups = counts.group_by(posts.c.subject, posts.c.receiver, posts.c.status).subquery()
    query = sa.select(posts, groups.c.alerts).join(groups, groups.c.newest == posts.c.id).order_by(posts.c.id)
    return dict(map_reduce(connection.execute(query), lambda row: (row.subject, row.receiver)))


def health_of(name: str, channel: AlertChannel | None, sent: Sequence[Row], state: AlertState) -> ChannelHealth:
    """Alerts go out in order, so the last one that was tried speaks for those that wait behind it.

    The state knows that one, even if its run has been deleted. Only a state from before an upgrade does not.
    """
    tried = [row for row in sent if row.status != "pending"]
    arrivals = (datetime.fromtimestamp(row.since, UTC) for row in tried if row.status == "delivered")
    delivered_at = state.delivered_at.get(name) or next(arrivals, None)
    waiting = sum(row.alerts for row in sent if row.status in ("pending", "retrying"))
    error = state.errors.get(name, error_of(delivery_in(tried[-1])) if tried else None)
    if channel is None:
        error = "the config file has no such channel"
    return ChannelHealth(
        channel=name,
        kind=channel.kind if channel else None,
        status="failing" if error else "sending" if waiting else "delivered" if delivered_at else "none_sent",
        error=error,
        delivered_at=delivered_at,
        waiting=waiting,
    )
