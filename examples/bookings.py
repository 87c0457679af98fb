"""The booking that both example agents take: three tools, and the rules that call them as a language model would.

FRONT_DESK_TOOLS_URL  The tools POST to URL/tools/NAME, where ringtest's stand-ins answer, and leave the ledger alone.
FRONT_DESK_BUG=cancel The agent tells the caller that a booking is cancelled, and books the room anyway.
"""

import asyncio
import os
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import aiohttp

from examples import front_desk

TOOLS = {  # each takes a `day`
    "check_availability": "Find out whether a room is free on a day.",
    "book_room": "Book a room for a day.",
    "cancel_booking": "Cancel the caller's room on a day.",
}
_ROOMS, _CHECK_S, _TOOL_TIMEOUT_S = 9, 3, 8
_TOOLS_URL = os.environ.get("FRONT_DESK_TOOLS_URL", "").rstrip("/")
_HAS_THE_CANCEL_BUG = os.environ.get("FRONT_DESK_BUG") == "cancel"

_WAIT = "One moment please."
_CANCELLED = "That is cancelled."
_FAILED = "Sorry, our system has a problem, so I cannot confirm that."

Result = dict[str, object]


class Reply(NamedTuple):
    text: str = ""
    tool: str = ""  # to call with `day`
    day: str = ""


class Booking:
    """One caller's booking. Each reply is the next step from what the tools have done to what the caller wants."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._headers = headers  # they tell the stand-ins which call this is
        self._ledger: Counter[str] = Counter()  # rooms taken, by day
        self._writing = asyncio.Lock()  # so a cancellation cannot overtake its booking
        self._wanted = self._checking = self._free = ""  # days
        self._held = ""  # the day that was sent to book_room. After a timeout, it may be booked all the same.
        self._outcome = ""  # of that booking
        self._is_cancelled = self._awaits_a_day = False
        self._to_say = ""

    def hear(self, line: str) -> None:
        day, words = front_desk.day_in(line), line.lower()
        asks_to_book = "book" in words or self._awaits_a_day
        self._awaits_a_day = "book" in words and not day  # a pause may split the request in two
        is_under_way = bool(self._wanted or self._held)
        is_busy = self._writing.locked() or (is_under_way and not self._held)
        if is_under_way and "cancel" in words and day in ("", self._wanted):
            self._is_cancelled, self._to_say = True, _CANCELLED  # unless there is a booking to undo first
            if not _HAS_THE_CANCEL_BUG:
                self._wanted = ""
        elif day and (is_under_way or asks_to_book):
            self._wanted, self._is_cancelled = day, False
            self._to_say = self._outcome if day == self._held else _WAIT
        else:
            self._to_say = _WAIT if is_busy else front_desk.reply_to(line)

    def reply(self) -> Reply:
        """The model's turn: after the caller's line, or after a tool's result."""
        text, self._to_say = self._to_say, ""
        if self._held and self._held != self._wanted:
            return Reply(_WAIT, "cancel_booking", self._held)
        if not self._wanted or self._held or self._checking == self._wanted or self._writing.locked():
            return Reply(text)
        if self._free == self._wanted:
            return Reply(text, "book_room", self._wanted)
        return Reply(text, "check_availability", self._wanted)

    async def check_availability(self, day: str) -> Result:
        self._checking = day
        result = await self._request("check_availability", day)
        if self._checking == day:
            self._checking = ""
        if day == self._wanted:  # the caller may have changed their mind meanwhile
            if "error" in result:
                self._wanted, self._to_say = "", _FAILED
            elif result.get("available") is False:
                self._wanted, self._to_say = "", f"Sorry, we are full on {day}."
            else:
                self._free = day
        return result

    async def book_room(self, day: str) -> Result:
        self._held, self._free, self._outcome = day, "", _WAIT
        async with self._writing:
            result = await self._request("book_room", day)
        if day == self._held and not self._is_cancelled:
            self._to_say = self._outcome = _FAILED if "error" in result else f"Your room is booked for {day}."
        return result

    async def cancel_booking(self, day: str) -> Result:
        self._held = ""
        async with self._writing:
            result = await self._request("cancel_booking", day)
        if "error" in result:
            self._wanted = ""  # or the caller might end up with two rooms
        self._to_say = _FAILED if "error" in result else _WAIT if self._wanted else _CANCELLED
        return result

    async def _request(self, tool: str, day: str) -> Result:
        if not _TOOLS_URL:
            return await self._use_the_ledger(tool, day)
        try:
            async with aiohttp.request(
                "POST",
                f"{_TOOLS_URL}/tools/{tool}",
                json={"day": day},
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(_TOOL_TIMEOUT_S),
                raise_for_status=True,
            ) as response:
                result = await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            return {"error": type(error).__name__}
        # Pipecat does not run the model again after an empty result.
        return result if result and isinstance(result, dict) else {"result": result}

    async def _use_the_ledger(self, tool: str, day: str) -> Result:
        if tool == "check_availability":
            await asyncio.sleep(_CHECK_S)  # long enough for a caller to cut in
            return {"available": self._ledger[day] < _ROOMS}
        self._ledger[day] += 1 if tool == "book_room" else -1
        return {"rooms_taken": self._ledger[day]}
