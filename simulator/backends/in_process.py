"""Deliveries from `ringtest run`, which can only wait a few seconds for a backend that is down."""

import asyncio
from collections.abc import Mapping

from simulator.backends.webhook import FinishedCall, WebhookSender
from simulator.caller.tape import Ending
from simulator.spec.config import WebhookBackend

_BACK_OFF_S = (1, 3)
_LONGEST_WAIT_S = 30


async def deliver_to_all(
    sender: WebhookSender, backends: Mapping[str, WebhookBackend], finished: FinishedCall, stop: asyncio.Future[Ending]
) -> None:
    """Records each delivery, and any scores, on the call."""

    async def deliver(name: str) -> None:
        for number, back_off_s in enumerate((*_BACK_OFF_S, None), start=1):
            attempt = await sender.send(name, backends[name], finished)
            is_last = back_off_s is None or stop.done() or attempt.retry_after_s > _LONGEST_WAIT_S
            if not attempt.record_on(finished.call, name, number, is_last=is_last):
                return
            await asyncio.wait([stop], timeout=max(back_off_s or 0, attempt.retry_after_s))

    await asyncio.gather(*map(deliver, backends))
