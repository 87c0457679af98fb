"""An agent in virtual time that looks each answer up, and may have a race in its tool call. It hears by level alone."""

import random

import numpy as np

from simulator.audio.samples import to_pcm
from simulator.transports.tool_log import ToolEnded, ToolStarted
from tests.support.scripted import RATE, sound_of

GREETING, REPLY = "Hello, how may I help you today?", "We have a quiet room on the second floor."
_ENDPOINTING_MS, _STOPS_AFTER_MS, _NEW_SOUND_AFTER_MS = 600, 700, 300
_MOST_THINKING_MS, _TOOL_MS = 700, 1200


class LookupAgent:
    """It goes mute for a sound that begins `race_ms` after its tool call does, which comes at no fixed time."""

    sends_audio, wants_to_hang_up = True, False

    def __init__(self, seed, race_ms=None):
        self.position, self.tool_events = 0, []
        self._chance, self._race_ms, self._is_mute = random.Random(seed), race_ms, False
        self._playing = to_pcm(sound_of(0.4, GREETING))
        self._sound_ms = self._heard_ms = self._tool_ms = -1e9
        self._owes_a_reply, self._due = False, []

    def exchange(self, heard):
        now_ms = self.position * 1000 / RATE
        self.position += len(heard)
        if np.abs(heard).max() > 300:
            self._hear(now_ms)
        elif self._owes_a_reply and not self._due and now_ms - self._heard_ms > _ENDPOINTING_MS:
            start_ms, self._owes_a_reply = now_ms + self._chance.uniform(0, _MOST_THINKING_MS), False
            self._due = [(start_ms, self._start_the_tool), (start_ms + _TOOL_MS, self._end_the_tool)]
        if self._due and self._due[0][0] <= now_ms:
            self._due.pop(0)[1](now_ms)
        said, self._playing = np.split(self._playing, [len(heard)])
        return np.pad(said, (0, len(heard) - len(said))) * (not self._is_mute)

    def _hear(self, now_ms):
        if now_ms - self._heard_ms > _NEW_SOUND_AFTER_MS:
            self._sound_ms = now_ms
            self._is_mute |= bool(self._race_ms and self._race_ms[0] <= now_ms - self._tool_ms <= self._race_ms[1])
        self._heard_ms = now_ms
        if now_ms - self._sound_ms > _STOPS_AFTER_MS:
            self._playing, self._owes_a_reply = self._playing[:0], True

    def _start_the_tool(self, now_ms):
        self._tool_ms = now_ms
        self.tool_events.append(ToolStarted("events", str(now_ms), "find_room", {}))

    def _end_the_tool(self, now_ms):
        self.tool_events.append(ToolEnded("events", str(self._tool_ms), "ok"))
        if not self._owes_a_reply:
            self._playing = to_pcm(sound_of(REPLY))
