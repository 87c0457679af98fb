"""A platform's record of a call.

It says why the call ended, where the platform's failure can look just like the agent's hang-up. It also lists every
tool call, which the platform's events during the call may not.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from simulator.tape.inside import Inside, ToolSource
from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import CallFailed, Dialling, first_of
from simulator.transports.hosted.ended_reasons import EndedReasons
from simulator.transports.hosted.recorded import Recorded
from simulator.transports.http import Endpoint, found_in

_REASON_WAIT_S = 5  # the record is written a little after the line has closed
_TRANSCRIPT_WAIT_S = 30  # its transcript may have to wait for the platform's analysis
_ASK_EVERY_S = 0.5
_LONGEST_PAUSE_S = 4
_REFUSALS = (400, 401, 403)  # which no wait will mend


@dataclass
class CallRecord:
    platform: str
    endpoint: Endpoint
    dialling: Dialling
    read: Callable[[dict[str, Any]], Recorded | None]  # gives None until it has the whole transcript
    advice: str  # how to make the platform keep that transcript
    _latest: Any = field(default=None, repr=False)

    async def why_it_ended(
        self, reasons: EndedReasons, reason_field: str, details: Callable[[Any], tuple[object, object]], seen: Ending
    ) -> Ending | Note:
        """Gives a note if neither the record nor the line says. `details` finds a destination, and any message."""
        lack = "did not say why the call ended"
        with suppress(CallFailed, TimeoutError):
            async with asyncio.timeout(_REASON_WAIT_S):
                while not (reason := found_in(await self._fetch(), reason_field)):
                    await asyncio.sleep(_ASK_EVERY_S)
            if not reasons.blames_the_caller(str(reason)):  # we close our end too, and the platform may see that first
                return reasons.ending(str(reason), *details(self._latest))
            lack = f"says that the caller hung up ({reason})"
        return seen if reasons.explain(seen) else Note("connection", f"{self.platform}'s record {lack}.")

    async def add_to(self, tape: Tape, stop: asyncio.Future[Ending]) -> None:
        """Waits for the record only if a check needs it."""
        has_words = any(note.kind == "caller_transcript" for _, note in tape.notes)
        found = self._found()
        if not isinstance(found, Recorded):
            if not (self.dialling.checks_tools or (self.dialling.checks_heard and not has_words)):
                return
            found = await self._wait(stop)
        if isinstance(found, Recorded):
            inside = found.placed(tape, self.platform)
        else:
            gap = f"{self.platform}'s record of the call {found}"
            source = ToolSource("call_record", False, gap=f"{gap}. {self.advice}")
            inside = Inside(tool_sources=[source], transcript_gap=gap)
        if has_words:  # the line's own are the same words, with better times
            inside.transcripts, inside.transcript_gap = [], ""
        # An event that only tells of a tool call's end would give it the wrong start.
        recorded = {each.id for each in inside.tool_calls}
        tape.inside.tool_calls = [
            each
            for each in tape.inside.tool_calls
            if not (each.id in recorded and each.args is None and each.start == each.end)
        ]
        tape.inside.add(inside)
        tape.inside.tool_sources.sort(key=lambda each: each.source != "call_record")  # its gap is the one to mend
        tape.inside.transcript_advice = (isinstance(found, Recorded) and found.advice) or self.advice

    async def _fetch(self) -> Any:
        self._latest = (await self.endpoint.request("The call's record", "GET")).find()
        return self._latest

    def _found(self) -> Recorded | str:
        """Text says what is wrong with the record."""
        try:
            return self.read(self._latest) or f"had no finished transcript within {_TRANSCRIPT_WAIT_S} s"
        except (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            return "could not be read"

    async def _wait(self, stop: asyncio.Future[Ending]) -> Recorded | str:
        found: Recorded | str = f"did not come within {_TRANSCRIPT_WAIT_S} s"
        pause_s = _ASK_EVERY_S
        with suppress(TimeoutError):
            async with asyncio.timeout(_TRANSCRIPT_WAIT_S):
                while not stop.done():
                    try:
                        await self._fetch()
                    except CallFailed as failure:
                        if (status := failure.ending.status) in _REFUSALS:
                            return f"was refused with HTTP {status}"
                    else:
                        if isinstance(found := self._found(), Recorded):
                            return found
                    await first_of(stop, timeout_s=pause_s)
                    pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
                return "was not waited for, since the run had stopped"
        return found
