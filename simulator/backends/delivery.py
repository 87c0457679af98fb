"""The life of a delivery, for `ringtest run` and for the service alike: send, try again, then look for scores."""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

import structlog

from simulator.backends import dispatch
from simulator.backends.dispatch import Outcome
from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Undelivered
from simulator.runs.results.result import Delivery
from simulator.spec.config.backends import Backend

log = structlog.get_logger(__name__)

_LOOKS_AT_LEAST_EVERY_S = 10  # for a score that a verdict waits for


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
            return await dispatch.look_for_scores(backend, before) if backend else Outcome(before)
        if backend is None:
            return await refused("it is not in this worker's config file", before)
        if (call := await finished()) is None:  # its run was deleted just now
            return Outcome(Delivery(status="skipped"))
        return await dispatch.deliver(name, backend, call, before)

    return await catching_errors(step(), name, before)


async def catching_errors(step: Awaitable[Outcome], receiver: str, before: Delivery) -> Outcome:
    """A bug in a backend's code must not cost the run its result."""
    try:
        return await step
    except Exception:
        log.exception("a post failed", receiver=receiver)
        return Outcome(before) if before.status == "delivered" else await refused("the log has the cause", before)


async def refused(why: str, before: Delivery) -> Outcome:
    return await dispatch.attempt(partial(_refuse, why), before)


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
        return delivery, max(retry_after_s, min(max(1, waited_s / 4), _LOOKS_AT_LEAST_EVERY_S, verdict_waits_s))
    if waited_s < policy.looks_for_s:
        return delivery, min(max(5, waited_s, retry_after_s), policy.longest_wait_s)
    # With no time to poll, it is left for `ringtest deliver`.
    return delivery.model_copy(update={"awaits_scores": not policy.looks_for_s}), None


async def _refuse(why: str) -> Receipt:
    raise Undelivered(why)
