"""What Prometheus learns from the database, so that every replica says the same, even with no worker alive."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import product
from typing import get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Gauge

from simulator.scoring.records import Verdict
from simulator.service.context import ServiceContext
from simulator.service.store import calls, posts, runs, schedules, workers
from simulator.service.store.database import DatabaseDown


class _Gauges(CollectorRegistry):
    def add(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"ringtest_{name}", meaning, labels, registry=self)


async def shared_metrics(context: ServiceContext, timeout_s: float) -> CollectorRegistry:
    gauges, is_up = _Gauges(), False
    with suppress(DatabaseDown, TimeoutError):
        gauges, is_up = await asyncio.wait_for(context.database.read(_read, context), timeout_s), True
    gauges.add("database_up", "Whether this process reaches the database").set(is_up)
    gauges.add("disk_free_bytes", "Of this process's data folder").set(context.disk.free_bytes())
    return gauges


def _read(connection: sa.Connection, context: ServiceContext) -> _Gauges:
    gauges, config = _Gauges(), context.config
    gauges.add("workers", "Workers that hold a lease").set(workers.count_heard(connection, config.service.lease / 1000))
    gauges.add("unfinished_runs", "Runs that are queued or running").set(runs.count_unfinished(connection))
    queued = gauges.add("queued_calls", "Calls that are accepted and not yet dialled", "target")
    to_come, live = Counter(runs.calls_to_come(connection)), Counter(calls.dialled_by_target(connection))
    for target in {*config.targets, *to_come}:
        queued.labels(target).set(max(0, to_come[target] - live[target]))
    unsent = {
        "delivery": gauges.add("unsent_deliveries", "Calls that a backend has not got", "backend", "status"),
        "alert": gauges.add("unsent_alerts", "Alerts that a channel has not got", "channel", "status"),
    }
    for kind, receivers in (("delivery", config.backends), ("alert", config.alerts)):
        for labels in product(receivers, ("pending", "retrying", "failed")):
            unsent[kind].labels(*labels)
    for kind, receiver, status, count in posts.counts(connection):
        unsent[kind].labels(receiver, status).set(count)
    _add_schedules(gauges, connection, context)
    return gauges


def _add_schedules(gauges: _Gauges, connection: sa.Connection, context: ServiceContext) -> None:
    labels = ("schedule", "target")
    verdicts = gauges.add(
        "schedule_last_verdict", "1 for a schedule's last verdict, once confirmed", *labels, "verdict"
    )
    ended = gauges.add("schedule_last_run_timestamp_seconds", "When a schedule last got a verdict", *labels)
    due = gauges.add("schedule_due_timestamp_seconds", "Its first tick since then. Long past, it has stalled.", *labels)
    skipped = gauges.add("schedule_skipped_ticks", "Ticks that came while its last run was still going", *labels)
    for entry, row in context.timetable.entries(connection):
        if entry.schedule.paused:
            continue
        names = (entry.name, entry.schedule.target)
        due.labels(*names).set(entry.schedule.ticks.after(row.waiting_since))
        skipped.labels(*names).set(row.skipped_ticks)
        if last := schedules.alert_state_in(row).last_run:
            ended.labels(*names).set(last.ended_at.timestamp())
            for verdict in get_args(Verdict):
                verdicts.labels(*names, verdict).set(verdict == last.verdict)
