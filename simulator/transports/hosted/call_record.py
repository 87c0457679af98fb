"""A platform's record of a call. During the call, the platform's failure can look just like the agent's hang-up."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from simulator.tape.tape import Ending, Note
from simulator.transports.base import CallFailed
from simulator.transports.http import Endpoint

_WAIT_S = 5  # the record is written a little after the line has closed
_ASK_EVERY_S = 0.5


@dataclass(frozen=True)
class CallRecord:
    platform: str
    endpoint: Endpoint
    reason_field: str
    hang_ups: tuple[str, ...]  # prefixes of the reasons that mean a normal hang-up

    async def why_it_ended(self) -> Ending | Note | None:
        """Gives an ending for a failure, None for a normal hang-up, and a note if the record does not say in time."""
        with suppress(CallFailed, TimeoutError):
            async with asyncio.timeout(_WAIT_S):
                while not (reason := (await self.endpoint.request("The call's record", "GET")).find(self.reason_field)):
                    await asyncio.sleep(_ASK_EVERY_S)
            is_a_hang_up = str(reason).startswith(self.hang_ups)
            return None if is_a_hang_up else Ending("connection_lost", f"{self.platform} ended the call: {reason}.")
        return Note("connection", f"{self.platform}'s record did not say why the call ended.")
