"""A platform's record of a call. On the line, its own failure can look just like the agent's hang-up."""

import asyncio
from contextlib import suppress

from simulator.transports.base import CallFailed
from simulator.transports.http import Endpoint

_WAIT_S = 5  # the record is written a little after the line has closed
_ASK_EVERY_S = 0.5


async def reason_in(record: Endpoint, field: str) -> str | None:
    """Why the call ended. None if the platform does not say in time."""
    with suppress(CallFailed, TimeoutError):
        async with asyncio.timeout(_WAIT_S):
            while not (reason := (await record.request("The call's record", "GET")).find(field)):
                await asyncio.sleep(_ASK_EVERY_S)
            return str(reason)
    return None
