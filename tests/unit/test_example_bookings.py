"""The rules that the example agents book by. A test settles each tool's request itself, so it picks the order."""

import asyncio

import pytest

from examples import bookings, front_desk


class Call:
    """Runs the rules as a framework does: once after each line, and once after each tool's result."""

    def __init__(self):
        self.booking, self.said, self.requests = bookings.Booking({}), [], []
        self._answers, self._tasks = {}, []
        self.booking._request = self._request

    async def _request(self, tool, day):
        self.requests.append(f"{tool} {day}")
        return await self._answers.setdefault(self.requests[-1], asyncio.Future())

    def _reply(self):
        text, tool, day = self.booking.reply()
        self.said += [text] if text and text != "One moment please." else []
        if tool:
            self._tasks.append(asyncio.create_task(getattr(self.booking, tool)(day)))
            self._tasks[-1].add_done_callback(lambda task: task.cancelled() or self._reply())

    async def play(self, events):
        for event in events:
            if isinstance(event, str):
                self.booking.hear(event)
                self._reply()
            else:
                self._answers.pop(event[0]).set_result(event[1])
            for _ in range(10):
                await asyncio.sleep(0)


BOOK, CANCEL, CORRECT = "Book a room for Friday.", "Cancel that.", "Make that Monday."
CHECK, ROOM, UNDO = "check_availability Friday", "book_room Friday", "cancel_booking Friday"
CHECK_2, ROOM_2 = "check_availability Monday", "book_room Monday"
OK, ERROR = {}, {"error": "TimeoutError"}
BOOKED, CANCELLED, SORRY = "Your room is booked for {}.", "That is cancelled.", bookings._FAILED
CASES = {
    "books": ([BOOK, (CHECK, OK), (ROOM, OK)], [CHECK, ROOM], [BOOKED.format("Friday")]),
    "asked in two parts": (["Book a room", "for Friday."], [CHECK], [front_desk.reply_to("Book a room")]),
    "is full": ([BOOK, (CHECK, {"available": False})], [CHECK], ["Sorry, we are full on Friday."]),
    "check fails": ([BOOK, (CHECK, ERROR)], [CHECK], [SORRY]),
    "booking fails": ([BOOK, (CHECK, OK), (ROOM, ERROR)], [CHECK, ROOM], [SORRY]),
    "asked twice": ([BOOK, BOOK, (CHECK, OK), "Hello?", BOOK, (ROOM, OK)], [CHECK, ROOM], [BOOKED.format("Friday")]),
    "cancelled in the check": ([BOOK, CANCEL, (CHECK, OK)], [CHECK], [CANCELLED]),
    "corrected in the check": (
        [BOOK, CORRECT, (CHECK, OK), (CHECK_2, OK), (ROOM_2, OK)],
        [CHECK, CHECK_2, ROOM_2],
        [BOOKED.format("Monday")],
    ),
    "cancelled while the booking hangs": ([BOOK, (CHECK, OK), CANCEL], [CHECK, ROOM], []),
    "cancelled in the booking": ([BOOK, (CHECK, OK), CANCEL, (ROOM, OK), (UNDO, OK)], [CHECK, ROOM, UNDO], [CANCELLED]),
    "cancelling fails": ([BOOK, (CHECK, OK), CANCEL, (ROOM, ERROR), (UNDO, ERROR)], [CHECK, ROOM, UNDO], [SORRY]),
    "corrected in the booking": (
        [BOOK, (CHECK, OK), CORRECT, (ROOM, OK), (UNDO, OK), (CHECK_2, OK), (ROOM_2, OK)],
        [CHECK, ROOM, UNDO, CHECK_2, ROOM_2],
        [BOOKED.format("Monday")],
    ),
    "only asks": (["A room on Friday?", CANCEL], [], [front_desk.reply_to("Friday"), front_desk.reply_to(CANCEL)]),
}


def played(events):
    asyncio.run((call := Call()).play(events))
    return call.requests, call.said


@pytest.mark.parametrize(("events", "requests", "said"), CASES.values(), ids=CASES)
def test_the_agent_says_only_what_its_tools_did(events, requests, said):
    assert played(events) == (requests, said)


def test_with_the_bug_it_says_cancelled_and_books_anyway(monkeypatch):
    monkeypatch.setattr(bookings, "_HAS_THE_CANCEL_BUG", True)
    requests, said = played([BOOK, CANCEL, (CHECK, OK), (ROOM, OK)])
    assert (requests, said) == ([CHECK, ROOM], [CANCELLED])
