"""Sends what is owed to backends and alert channels, and fetches the scores that come later."""

import asyncio
from collections import Counter
from functools import partial

import structlog

from simulator.backends import courier
from simulator.backends.alerts.alert import Alert
from simulator.backends.alerts.channels import send_alert
from simulator.backends.courier import Outcome
from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Undelivered
from simulator.runs.result import Delivery
from simulator.service.parts import Parts
from simulator.service.storage import run_key
from simulator.service.store import calls, posts, runs, schedules
from simulator.service.store.database import Row, now

log = structlog.get_logger(__name__)

_BACK_OFF_S = {"delivery": (2, 5, 15, 30, 60, 300, 900, 1800, 3600), "alert": (2, 5, 15, 30, 60)}
_GIVEN_UP_AFTER_S = 86_400
_SCORES_LOOKED_FOR_S = 7200


class Postman:
    def __init__(self, parts: Parts, worker_id: str) -> None:
        self._parts, self._database, self._worker_id = parts, parts.database, worker_id
        self._in_hand: dict[int, tuple[tuple[str, str], asyncio.Task[None]]] = {}

    async def take_what_is_due(self) -> None:
        """Each receiver has its own slots, so a slow one holds up no other."""
        for kind, receiver in await self._database.read(posts.receivers_due, self._worker_id, list(self._in_hand)):
            busy = Counter(key for key, _ in self._in_hand.values())[kind, receiver]
            if room := courier.DELIVERIES_AT_ONCE - busy:
                in_hand = list(self._in_hand)
                for row in await self._database.write(posts.take, self._worker_id, in_hand, kind, receiver, room):
                    self._in_hand[row.id] = (kind, receiver), asyncio.create_task(self._see_to(row))

    async def finish(self, within_s: float) -> None:
        if self._in_hand:
            await asyncio.wait([task for _, task in self._in_hand.values()], timeout=within_s)

    async def _see_to(self, row: Row) -> None:
        before = posts.delivery_in(row)
        try:
            try:
                delivery, retry_after_s = await self._attempt(row, before)
            except Exception:
                log.exception("a post failed", run_id=row.run_id, receiver=row.receiver)
                delivery, retry_after_s = await courier.attempt(
                    partial(_refuse, "the service's log has the cause"), before
                )
            again_in_s = await self._next_step_in_s(row, delivery)
            if again_in_s is None:
                status = "failed" if delivery.status == "retrying" else delivery.status
                delivery = delivery.model_copy(update={"status": status, "awaits_scores": False})
            retry_after_s = min(retry_after_s, _GIVEN_UP_AFTER_S)
            await self._database.insist(posts.record, row, self._worker_id, delivery, again_in_s, retry_after_s)
            if before.status != "delivered":
                self._tell_of(row, delivery)
        finally:
            del self._in_hand[row.id]
            self._parts.news.tell()

    def _tell_of(self, row: Row, delivery: Delivery) -> None:
        is_an_alert = row.kind == "alert"
        counter = self._parts.metrics.alerts if is_an_alert else self._parts.metrics.deliveries
        counter.labels(row.receiver, delivery.status).inc()
        about = {
            "schedule" if is_an_alert else "call_id": row.subject,
            "channel" if is_an_alert else "backend": row.receiver,
        }
        tell = log.warning if delivery.status in ("retrying", "failed") else log.info
        tell(row.kind, run_id=row.run_id, **about, status=delivery.status, error=delivery.error)

    async def _attempt(self, row: Row, before: Delivery) -> Outcome:
        config = self._parts.config
        if row.receiver not in (config.alerts if row.kind == "alert" else config.backends):
            if before.status == "delivered":
                return Outcome(before)
            return await courier.attempt(partial(_refuse, "it is not in this worker's config file"), before)
        if row.kind == "alert":
            outcome = await courier.attempt(partial(self._send_alert, row), before)
            # Even a final refusal is tried again, unless that would hold up a newer alert.
            if outcome.delivery.status == "failed" and not await self._database.insist(posts.is_followed, row):
                outcome.delivery.status = "retrying"
            return outcome
        if before.status == "delivered":
            return await courier.look_for_scores(config.backends[row.receiver], before)
        if (finished := await self._finished_call(row)) is None:  # its run was deleted just now
            return Outcome(Delivery(status="skipped"))
        return await courier.deliver(row.receiver, config.backends[row.receiver], finished, before)

    async def _send_alert(self, row: Row) -> Receipt:
        schedule = await self._database.insist(schedules.find, row.subject)
        earlier = schedules.standing_in(schedule).remote_ids.get(row.receiver) if schedule else None
        channel, alert = self._parts.config.alerts[row.receiver], Alert.model_validate_json(row.alert)
        receipt = await send_alert(row.receiver, channel, alert, earlier)
        if receipt.remote_id:
            await self._database.insist(schedules.note_remote_id, row.subject, row.receiver, receipt.remote_id)
        return receipt

    async def _finished_call(self, row: Row) -> FinishedCall | None:
        run = await self._database.insist(runs.find, row.run_id)
        call = await self._database.insist(calls.find, row.run_id, row.subject)
        if run is None or call is None:
            return None
        storage, target = self._parts.storage, self._parts.config.targets.get(run.target)
        key = run_key(run.id, str(call.recording))

        def read_up_to(limit: int) -> bytes | None:
            return storage.read(key, 0, size) if (size := storage.head(key).size) <= limit else None

        link, labels = self._parts.links.url(run.id, call.id), runs.summary_of(run).labels
        return FinishedCall(run.id, run.target, call, read_up_to, link, labels, target.kind if target else "")

    async def _next_step_in_s(self, row: Row, delivery: Delivery) -> float | None:
        if delivery.status != "retrying" and not delivery.awaits_scores:
            return None
        waited_s = await self._database.insist(now) - row.since
        if delivery.status == "retrying":
            steps = _BACK_OFF_S[row.kind]
            return steps[min(delivery.attempts, len(steps)) - 1] if waited_s < _GIVEN_UP_AFTER_S else None
        waited_s = waited_s if row.status == "delivered" else 0
        run = await self._database.insist(runs.find, row.run_id)
        if run and run.wants_scores and run.status in runs.UNFINISHED and waited_s < _SCORES_LOOKED_FOR_S:
            return courier.next_look_in_s(waited_s)
        return max(5, waited_s) if waited_s < _SCORES_LOOKED_FOR_S else None


async def _refuse(why: str) -> Receipt:
    raise Undelivered(why)
