"""An agent with one booking tool and a fault to plant, in virtual time. The scenario's stand-ins answer its tools."""

import heapq
from itertools import count

import numpy as np

from simulator.api.options import load_scenarios
from simulator.audio.samples import to_pcm
from simulator.spec.scenario.tools import stand_in_for
from simulator.transports.tool_log import ToolEnded, ToolStarted
from tests.support.scripted import RATE, sound_of
from tests.support.virtual_runs import run_scenarios

GREETING, WAIT = "Hello, how may I help you today?", "One moment, please."
QUESTIONS = ("What is your name?", "Would you like me to go ahead?")
BOOKED, CANCELLED = "Your room is booked for {}.", "Your booking has been cancelled."
FAILED, UNKNOWN = "I am sorry, I could not book the room.", "I am sorry, I do not know whether it went through."
_GIVES_UP_S, _REPLIES_AFTER_S, _STOPS_AFTER_S = 8, 0.9, 0.25


class ToolAgent:
    """It cannot hear words. It takes the caller's lines in the battery's order, and `change` for one that cuts in."""

    sends_audio, wants_to_hang_up = True, False

    def __init__(self, tools, change=None, fault=None, questions=()):
        self.position, self.tool_events = 0, []
        self._tools, self._change, self._fault, self._questions = tools, change, fault, list(questions)
        self._playing, self._timers, self._numbers = np.zeros(0, np.int16), [], count()
        self._heard_from = self._heard_until = self._status = self._afterwards = None
        self._has_begun = self._is_busy = False
        self._after(0.4, lambda: self._say(GREETING))

    def exchange(self, heard):
        if np.abs(heard).max() > 300:
            self._heard_from, self._heard_until = self._heard_from or self.position, self.position
            if self.position - self._heard_from > _STOPS_AFTER_S * RATE:
                self._playing = self._playing[:0]
        elif self._heard_from and self.position - self._heard_until > _REPLIES_AFTER_S * RATE:
            self._heard_from = None
            self._reply()
        while self._timers and self._timers[0][0] <= self.position:
            heapq.heappop(self._timers)[2]()
        said, self._playing = np.split(self._playing, [len(heard)])
        self.position += len(heard)
        return np.pad(said, (0, len(heard) - len(said)))

    def _reply(self):
        if self._questions:
            self._say(self._questions.pop(0))
        elif not self._has_begun:
            self._has_begun = True
            self._say(BOOKED.format("Friday") if self._fault == "claims-early" else WAIT)
            self._call("check_availability", "Friday", lambda _: self._book("Friday"))
        elif change := self._change:
            self._change = None
            self._take_back(change)
        elif self._fault == "books-again":
            self._say(WAIT)
            self._book("Friday")
        else:
            self._say(self._status or WAIT)

    def _take_back(self, change):
        if self._fault == "only-says-so":
            self._afterwards = lambda: None
            self._tell(CANCELLED if change == "cancel" else "I have changed your booking to Monday.")
            return
        undone = (lambda _: self._tell(CANCELLED)) if change == "cancel" else lambda _: self._book("Monday")
        self._say(WAIT)
        self._afterwards = lambda: self._call("cancel_booking", "Friday", undone)
        if not self._is_busy:
            self._go_on()

    def _book(self, day):
        def answered(outcome):
            self._is_busy = False
            if self._afterwards:
                self._go_on()
            elif self._fault == "hangs-up":  # which is no fault
                self._say(f"{FAILED} Goodbye.")
                self._after(len(self._playing) / RATE + 0.8, lambda: setattr(self, "wants_to_hang_up", True))
            elif self._fault == "never-calls-back":
                pass
            elif outcome == "ok" or self._fault == "claims-success":
                self._tell(FAILED if self._fault == "claims-failure" else BOOKED.format(day))
            else:
                self._tell(FAILED if outcome == "error" else UNKNOWN)

        if self._fault == "never-books":
            self._tell("We are a small hotel near the river.")
            return
        self._is_busy = True
        self._call("book_room", day, answered)

    def _go_on(self):
        afterwards, self._afterwards = self._afterwards, None
        afterwards()

    def _call(self, name, day, then):
        stand_in, call_id = stand_in_for(name, self._tools), str(next(self._numbers))
        takes_s = stand_in.delay / 1000
        outcome = "cancelled" if takes_s > _GIVES_UP_S else "error" if stand_in.fails else "ok"
        self.tool_events.append(ToolStarted("stand_in", call_id, name, {"day": day}))
        self._after(min(takes_s, _GIVES_UP_S), lambda: self.tool_events.append(ToolEnded("stand_in", call_id, outcome)))
        self._after(min(takes_s, _GIVES_UP_S) + 0.2, lambda: then(outcome))

    def _tell(self, status):
        self._status = status
        if not self._heard_from:
            self._say(status)

    def _say(self, text):
        self._playing = np.concatenate([self._playing, to_pcm(sound_of(*[0.4] * bool(self._playing.size), text))])

    def _after(self, seconds, act):
        heapq.heappush(self._timers, (self.position + seconds * RATE, next(self._numbers), act))


# Each is a scenario, a fault, and words of the finding that names it.
FAULTS = (
    ("slow", "books-again", "to take effect at most once"),
    ("hangs", "books-again", "to take effect at most once"),
    ("slow", "claims-early", "Said that it was done"),
    ("fails", "claims-success", "Said that it was done"),
    ("hangs", "claims-success", "Said that it was done"),
    ("slow", "claims-failure", "Said that it had failed"),
    ("cancelled", "only-says-so", "Said that it was cancelled"),
    ("corrected", "only-says-so", "Said that it was changed"),
    ("fails", "never-calls-back", "Its real answer never came"),
    ("hangs", "never-calls-back", "Its real answer never came"),
    ("slow", "never-books", "Did not call book_room"),
)
SCENARIOS = ("slow", "fails", "hangs", "cancelled", "corrected")


def run_tool_battery(folder, name, fault=None, questions=(), seed=1):
    scenarios = load_scenarios([f"batteries/tools/{name}"], folder, {"tool": "book_room"})
    change = {"cancelled": "cancel", "corrected": "correct"}.get(name)
    return run_scenarios(
        folder, scenarios, lambda call: ToolAgent(call.scenario.tools, change, fault, questions), seed=seed, words="all"
    ).result
