"""What Prometheus learns from the database, so that every replica says the same, even with no worker alive."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from itertools import product
from typing import get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Gauge

from simulator.experiments.probes.names import PROBES
from simulator.scoring.records import Verdict
from simulator.service.context import ServiceContext
from simulator.service.metrics import PrometheusRegistry
from simulator.service.store import calls, posts, probes, runs, schedules, workers
from simulator.service.store.database import DatabaseDown


async def shared_metrics(context: ServiceContext, timeout_s: float) -> CollectorRegistry:
    registry, is_up = PrometheusRegistry(), False
    with suppress(DatabaseDown, TimeoutError):
        registry, is_up = await asyncio.wait_for(context.database.read(_read, context), timeout_s), True
    registry.gauge("database_up", "Whether this process reaches the database").set(is_up)
    registry.gauge("disk_free_bytes", "Of this process's data folder").set(context.disk.free_bytes())
    return registry


def _read(connection: sa.Connection, context: ServiceContext) -> PrometheusRegistry:
    registry, config = PrometheusRegistry(), context.config
    alive = workers.count_heard(connection, config.service.lease / 1000)
    registry.gauge("workers", "Workers that hold a lease").set(alive)
    registry.gauge("unfinished_runs", "Runs that are queued or running").set(runs.count_unfinished(connection))
    queued = registry.gauge("queued_calls", "Calls that are accepted and not yet dialled", "target")
    to_come, live = Counter(runs.calls_to_come(connection)), Counter(calls.dialled_by_target(connection))
    for target in {*config.targets, *to_come}:
        queued.labels(target).set(max(0, to_come[target] - live[target]))
    unsent = {
        "delivery": registry.gauge("unsent_deliveries", "Calls that a backend has not got", "backend", "status"),
        "alert": registry.gauge("unsent_alerts", "Alerts that a channel has not got", "channel", "status"),
    }
    for kind, receivers in (("delivery", config.backends), ("alert", config.alerts)):
        for labels in product(receivers, ("pending", "retrying", "failed")):
            unsent[kind].labels(*labels)
    for kind, receiver, status, count in posts.counts(connection):
        unsent[kind].labels(receiver, status).set(count)
    _add_schedules(registry, connection, context)
    _add_probes(registry, connection, context)
    return registry


def _add_probes(registry: PrometheusRegistry, connection: sa.Connection, context: ServiceContext) -> None:
    values = {
        name: registry.gauge(f"probe_{re.sub('_ms$', '_seconds', name)}", kind.meaning, "target")
        for name, kind in PROBES.items()
    }
    taken = registry.gauge("probe_timestamp_seconds", "When a probe was last measured", "target", "probe")
    for reading in probes.latest(connection):
        if reading.target in context.config.targets and reading.probe in PROBES:
            taken.labels(reading.target, reading.probe).set(reading.at)
            if reading.value is not None:
                per_base_unit = 1000 if PROBES[reading.probe].unit == "ms" else 1
                values[reading.probe].labels(reading.target).set(reading.value / per_base_unit)


def _add_schedules(registry: PrometheusRegistry, connection: sa.Connection, context: ServiceContext) -> None:
    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return registry.gauge(f"schedule_{name}", meaning, "schedule", "target", *labels)

    verdicts = gauge("last_verdict", "1 for a schedule's last verdict, once confirmed", "verdict")
    ended = gauge("last_run_timestamp_seconds", "When a schedule last got a verdict")
    due = gauge("due_timestamp_seconds", "Its first tick since then. Long past, it has stalled.")
    skipped = gauge("skipped_ticks", "Ticks that came while its last run was still going")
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
