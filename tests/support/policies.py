"""The caller's real mind in virtual time: its work is done at once, and its answer comes when it would have."""

from simulator.dialogue.policy import DialoguePolicy
from simulator.engine.messages import StopCall, Tell
from simulator.speech.failures import ModelFailed
from simulator.tape.tape import Ending

USUAL_MS = {"recogniser": 500, "model": 300, "voice": 200}


def _at_once(thinking):
    """It never waits, and a run's own event loop may be running."""
    try:
        thinking.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("it waited")


class VirtualPolicy:
    def __init__(self, call_id, profile, clock, takes_ms):
        self._call_id, self._clock, self._takes_ms = call_id, clock, USUAL_MS | takes_ms
        self._policy = DialoguePolicy(profile, self)
        self._open = self._reply = None
        self._busy_until_ns = 0

    async def run(self, work, function, *args, **kwargs):
        self._busy_until_ns += self._takes_ms[work] * 1_000_000
        return function(*args, **kwargs)

    def on_heard(self, heard):
        self._policy.hear(heard)
        self._open = heard.question or self._open

    def replies(self):
        if self._clock() < self._busy_until_ns:
            return []
        due, self._reply = self._reply, None
        if question := self._open:
            self._open, self._busy_until_ns = None, self._clock()
            try:
                self._reply = Tell(self._call_id, _at_once(self._policy.think(question)))
            except ModelFailed as failure:
                self._reply = StopCall(self._call_id, Ending("simulator_error", str(failure)))
        return [due] if due else []
