"""One step of a delivery, whichever the backend: an attempt to send the call, or a look for its scores."""

from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import NamedTuple

from simulator.backends import cekura, coval, roark, webhook
from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import NothingToSend, Receipt, Undelivered
from simulator.runs.results.result import Delivery
from simulator.spec.config.backends import Backend

DELIVERIES_AT_ONCE = 8  # to one backend. Each may hold a recording in memory.

_KINDS: dict[str, ModuleType] = {"webhook": webhook, "roark": roark, "coval": coval, "cekura": cekura}


class Outcome(NamedTuple):
    delivery: Delivery
    retry_after_s: float = 0


async def attempt(send: Callable[[], Awaitable[Receipt]], before: Delivery) -> Outcome:
    number = before.attempts + 1
    try:
        receipt = await send()
    except NothingToSend as why:
        return Outcome(Delivery(status="skipped", attempts=before.attempts, error=str(why)))
    except OSError as error:
        failure = Undelivered(f"the recording could not be read: {error.strerror}")
    except Undelivered as error:
        failure = error
    else:
        return Outcome(Delivery(status="delivered", attempts=number, **vars(receipt)))
    status = "retrying" if failure.may_retry else "failed"
    changes = {"status": status, "attempts": number, "error": str(failure), "awaits_scores": False}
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
    return Outcome(before.model_copy(update=changes | {"error": receipt.error}))
