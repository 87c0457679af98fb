"""An agent that plays given sounds: a greeting, a reply to each line, and a prompt when it is left alone."""

import numpy as np

from simulator.audio.samples import to_pcm
from tests.support.sound import silence, speech, tone

RATE = 8000
HELLO = "Thank you for calling the Maple Street clinic. How may I help you today?"
REPLIES = ("I can book, move or cancel an appointment for you.", "We are open on weekdays from nine until five.")
LINES = [{"say": "What can you do?"}, {"say": "When are you open?"}]


def sound_of(*parts):
    """Of texts, signals, and silences in seconds."""
    pieces = (speech(each) if isinstance(each, str) else each if np.ndim(each) else silence(each) for each in parts)
    return np.concatenate([silence(0), *pieces])


def cadence(hz, *seconds, times=1):
    """The seconds are on and off in turn."""
    bursts = (each if off % 2 else sum(tone(each, own, 0.07) for own in hz) for off, each in enumerate(seconds))
    return np.tile(sound_of(*bursts), times)


class Scripted:
    """It is deaf while it plays. A reply of None is dropped."""

    sends_audio, wants_to_hang_up = True, False

    def __init__(self, greeting=(0.4, HELLO), replies=REPLIES, *, delay_s=0.7, prompt=None, idle_s=5, then=None):
        self.position, self.lines_heard = 0, 0
        self._playing = to_pcm(sound_of(*greeting))
        self._replies = [each if each is None else to_pcm(sound_of(each)) for each in replies]
        self._prompt = None if prompt is None else to_pcm(sound_of(prompt))
        self._delay, self._idle, self._then = delay_s * RATE, idle_s * RATE, then
        self._quiet_since, self._owes_a_reply, self._has_prompted = 0, False, False

    def exchange(self, heard):
        if self._playing.size or np.abs(heard).max() > 300:
            self._quiet_since = self.position + len(heard)
            if not self._playing.size:
                self._owes_a_reply, self._has_prompted = True, False
        quiet = self.position - self._quiet_since
        if self._owes_a_reply and quiet >= self._delay:
            self._owes_a_reply, self.lines_heard = False, self.lines_heard + 1
            reply = self._replies.pop(0) if self._replies else None
            self._playing = self._playing if reply is None else reply
        elif self._prompt is not None and quiet >= self._idle and not self._has_prompted:
            self._playing, self._has_prompted = self._prompt, True
        elif self._then and self.lines_heard and not (self._replies or self._playing.size):
            self.sends_audio, self.wants_to_hang_up = self._then != "goes dead", self._then == "hangs up"
        said, self._playing = np.split(self._playing, [len(heard)])
        self.position += len(heard)
        return np.pad(said, (0, len(heard) - len(said)))
