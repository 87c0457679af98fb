"""Sends pending deliveries and alerts, and fetches the scores that come later."""

import asyncio
from collections import Counter
from functools import partial

import structlog

from simulator.backends import delivery as sending
from simulator.backends.alerts.alert import Alert
from simulator.backends.alerts.channels import send_alert
from simulator.backends.delivery import DeliveryProgress, Outcome, RetryPolicy
from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Undelivered
from simulator.runs.results.result import Delivery
from simulator.service.context import ServiceContext
from simulator.service.storage import run_key
from simulator.service.store import calls, posts, runs, schedules
from simulator.service.store.database import Row, now

log = structlog.get_logger(__name__)

_DAY_S = 86_400
_RETRIES = {
    "delivery": RetryPolicy((2, 5, 15, 30, 60, 300, 900, 1800, 3600), _DAY_S, tries_for_s=_DAY_S, looks_for_s=7200),
    "alert": RetryPolicy((2, 5, 15, 30, 60), _DAY_S, tries_for_s=_DAY_S),
}


class Outbox:
    def __init__(self, context: ServiceContext, worker_id: str) -> None:
        self._context, self._database, self._worker_id = context, context.database, worker_id
        self._active: dict[int, tuple[tuple[str, str], asyncio.Task[None]]] = {}

    async def take_what_is_due(self) -> None:
        """Each receiver has its own slots, so a slow one holds up no other."""
        for kind, receiver in await self._database.read(posts.receivers_due, self._worker_id, list(self._active)):
            busy = Counter(key for key, _ in self._active.values())[kind, receiver]
            if room := sending.DELIVERIES_AT_ONCE - busy:
                active = list(self._active)
                for row in await self._database.write(posts.take, self._worker_id, active, kind, receiver, room):
                    self._active[row.id] = (kind, receiver), asyncio.create_task(self._deliver(row))

    async def finish(self, within_s: float) -> None:
        if self._active:
            await asyncio.wait([task for _, task in self._active.values()], timeout=within_s)

    async def _deliver(self, row: Row) -> None:
        before = posts.delivery_in(row)
        try:
            if row.kind == "alert":
                outcome = await sending.catching_errors(self._try_to_alert(row, before), row.receiver, before)
                await self._database.write_retrying(schedules.note_attempt, row.subject, row.receiver, outcome.delivery)
            else:
                backend = self._context.config.backends.get(row.receiver)
                outcome = await sending.send_or_poll(row.receiver, backend, partial(self._finished_call, row), before)
            outcome = outcome._replace(retry_after_s=min(outcome.retry_after_s, _DAY_S))
            progress = await self._progress(row, outcome.delivery)
            delivery, again_in_s = sending.schedule_next(outcome, _RETRIES[row.kind], progress)
            await self._database.write_retrying(
                posts.record, row, self._worker_id, delivery, again_in_s, outcome.retry_after_s
            )
            if before.status != "delivered":
                self._log_attempt(row, delivery)
        finally:
            del self._active[row.id]
            self._context.notifier.notify()

    def _log_attempt(self, row: Row, delivery: Delivery) -> None:
        if row.kind == "alert":
            counter, about = self._context.metrics.alerts, {"schedule": row.subject, "channel": row.receiver}
        else:
            counter, about = self._context.metrics.deliveries, {"call_id": row.subject, "backend": row.receiver}
        counter.labels(row.receiver, delivery.status).inc()
        tell = log.warning if delivery.status in ("retrying", "failed") else log.info
        tell(row.kind, run_id=row.run_id, **about, status=delivery.status, error=delivery.error)

    async def _try_to_alert(self, row: Row, before: Delivery) -> Outcome:
        if row.receiver not in self._context.config.alerts:
            return sending.failed(Undelivered(sending.NOT_CONFIGURED), before)
        outcome = await sending.attempt(partial(self._send_alert, row), before)
        # Even a final refusal is tried again, unless that would hold up a newer alert.
        if outcome.delivery.status == "failed" and not await self._database.write_retrying(posts.has_a_newer, row):
            outcome.delivery.status = "retrying"
        return outcome

    async def _send_alert(self, row: Row) -> Receipt:
        schedule = await self._database.write_retrying(schedules.find, row.subject)
        earlier = schedules.alert_state_in(schedule).remote_ids.get(row.receiver) if schedule else None
        channel, alert = self._context.config.alerts[row.receiver], Alert.model_validate_json(row.alert)
        return await send_alert(row.receiver, channel, alert, earlier)

    async def _finished_call(self, row: Row) -> FinishedCall | None:
        run = await self._database.write_retrying(runs.find, row.run_id)
        call = await self._database.write_retrying(calls.find, row.run_id, row.subject)
        if run is None or call is None:
            return None
        storage, target = self._context.storage, self._context.config.targets.get(run.target)
        key = run_key(run.id, str(call.recording))

        def read_up_to(limit: int) -> bytes | None:
            return storage.read(key, 0, size) if (size := storage.head(key).size) <= limit else None

        link, labels = self._context.links.url(run.id, call.id), runs.labels_in(run)
        return FinishedCall(run.id, run.target, call, read_up_to, link, labels, target.kind if target else "")

    async def _progress(self, row: Row, delivery: Delivery) -> DeliveryProgress:
        has_just_arrived = delivery.status == "delivered" and row.status != "delivered"
        waited_s = 0 if has_just_arrived else await self._database.read_retrying(now) - row.since
        run = await self._database.read_retrying(runs.find, row.run_id) if delivery.awaits_scores else None
        is_awaited = run and run.wants_scores and run.status in runs.UNFINISHED
        verdict_waits_s = _RETRIES[row.kind].looks_for_s - waited_s if is_awaited else 0
        return DeliveryProgress(delivery.attempts, waited_s, verdict_waits_s)
