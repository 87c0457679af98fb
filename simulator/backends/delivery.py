"""The life of a delivery, for `ringtest run` and for the service alike: send, try again, then look for scores."""

import math
from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import NamedTuple

import structlog

from simulator.backends import cekura, coval, roark, webhook
from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import NothingToSend, Receipt, Undelivered
from simulator.runs.results.result import Delivery
from simulator.spec.config.backends import Backend

log = structlog.get_logger(__name__)

DELIVERIES_AT_ONCE = 8  # to one backend. Each may hold a recording in memory.
NOT_CONFIGURED = "it is not in this worker's config file"
_KINDS: dict[str, ModuleType] = {"webhook": webhook, "roark": roark, "coval": coval, "cekura": cekura}
_POLLS_AT_LEAST_EVERY_S = 10  # for a score that a verdict waits for


class Outcome(NamedTuple):
    delivery: Delivery
    retry_after_s: float = 0


class RetryPolicy(NamedTuple):
    back_off_s: tuple[float, ...]  # the last one repeats
    longest_wait_s: float  # that a Retry-After is heeded for
    most_tries: float = math.inf
    tries_for_s: float = math.inf
    looks_for_s: float = 0  # for scores that no verdict waits for


class DeliveryProgress(NamedTuple):
    tries: int  # with the one just made
    waited_s: float  # since it was first due, or since it arrived
    verdict_waits_s: float = 0  # how much longer, for its scores


async def send_or_poll(
    name: str, backend: Backend | None, finished: Callable[[], Awaitable[FinishedCall | None]], before: Delivery
) -> Outcome:
    """Sends a call that has not arrived, and else looks for its scores."""

    async def step() -> Outcome:
        if before.status == "delivered":
            return await look_for_scores(backend, before) if backend else Outcome(before)
        if backend is None:
            return failed(Undelivered(NOT_CONFIGURED), before)
        if (call := await finished()) is None:  # its run was deleted just now
            return Outcome(Delivery(status="skipped"))
        return await deliver(name, backend, call, before)

    return await catching_errors(step(), name, before)


async def catching_errors(step: Awaitable[Outcome], receiver: str, before: Delivery) -> Outcome:
    """A bug in a backend's code must not cost the run its result."""
    try:
        return await step
    except Exception:
        log.exception("a post failed", receiver=receiver)
    return Outcome(before) if before.status == "delivered" else failed(Undelivered("the log has the cause"), before)


def schedule_next(outcome: Outcome, policy: RetryPolicy, progress: DeliveryProgress) -> tuple[Delivery, float | None]:
    """The delivery as it now stands, and how long until its next step. None if there is to be none."""
    delivery, retry_after_s = outcome
    tries, waited_s, verdict_waits_s = progress
    if delivery.status == "retrying":
        if tries >= policy.most_tries or waited_s >= policy.tries_for_s or retry_after_s > policy.longest_wait_s:
            return delivery.model_copy(update={"status": "failed"}), None
        return delivery, max(retry_after_s, policy.back_off_s[min(tries, len(policy.back_off_s)) - 1])
    if not delivery.awaits_scores:
        return delivery, None
    if verdict_waits_s > retry_after_s:
        return delivery, max(retry_after_s, min(max(1, waited_s / 4), _POLLS_AT_LEAST_EVERY_S, verdict_waits_s))
    if waited_s < policy.looks_for_s:
        return delivery, min(max(5, waited_s, retry_after_s), policy.longest_wait_s)
    # With no time to poll, it is left for `ringtest deliver`.
    return delivery.model_copy(update={"awaits_scores": not policy.looks_for_s}), None


async def attempt(send: Callable[[], Awaitable[Receipt]], before: Delivery) -> Outcome:
    try:
        receipt = await send()
    except NothingToSend as why:
        return Outcome(Delivery(status="skipped", attempts=before.attempts, error=str(why)))
    except OSError as error:
        return failed(Undelivered(f"the recording could not be read: {error.strerror}"), before)
    except Undelivered as failure:
        return failed(failure, before)
    return Outcome(Delivery(status="delivered", attempts=before.attempts + 1, **vars(receipt)))


def failed(failure: Undelivered, before: Delivery) -> Outcome:
    status = "retrying" if failure.may_retry else "failed"
    changes = {"status": status, "attempts": before.attempts + 1, "error": str(failure), "awaits_scores": False}
    return Outcome(before.model_copy(update=changes), failure.retry_after_s)


async def deliver(name: str, backend: Backend, finished: FinishedCall, before: Delivery) -> Outcome:
    return await attempt(lambda: _KINDS[backend.kind].send(name, backend, finished), before)


async def look_for_scores(backend: Backend, before: Delivery) -> Outcome:
    if not hasattr(_KINDS[backend.kind], "fetch_scores"):  # its name has gone to a backend of another kind
        return Outcome(before.model_copy(update={"awaits_scores": False}))
    try:
        receipt: Receipt = await _KINDS[backend.kind].fetch_scores(backend, before.remote_id)
    except Undelivered as failure:  # even a 404, since a vendor may take a while to file the call
        error = f"its scores could not be fetched: {failure}"
        return Outcome(before.model_copy(update={"error": error}), failure.retry_after_s)
    changes = {"scores": before.scores | receipt.scores, "awaits_scores": receipt.awaits_scores}
    return Outcome(before.model_copy(update=changes | {"error": receipt.error, "unscored": receipt.unscored}))
