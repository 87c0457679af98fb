"""What the reference agent says next. It understands no words, so its replies take turns, or follow an interview."""

import itertools
import random

from simulator.agent.clips import AgentClips
from simulator.agent.interview import Interview
from simulator.agent.phrases import ad_libs
from simulator.agent.settings import AgentSettings, Fault
from simulator.audio.samples import Pcm

SECOND_REPLY_MS = 1000
_BREATH_MS = 300
_HOLE_MS = 2000
_GUESSING_LOOKUP_MS = 3000
_LOST_FROM_GREETING_MS = 600


class Answers:
    def __init__(self, settings: AgentSettings, clips: AgentClips) -> None:
        self._faults = settings.faults
        self._clips = clips
        replies = list(clips.replies)
        if settings.shuffles:
            random.Random(settings.seed).shuffle(replies)
        self._replies = itertools.cycle(replies[:1] if Fault.STARTS_OVER in self._faults else replies)
        self.interview = Interview(settings) if settings.interviews else None
        self._ad_libs = ad_libs(settings)
        self._lookup_ms = settings.lookup_ms or (_GUESSING_LOOKUP_MS if Fault.INVENTS_ANSWER in self._faults else 0)

    def greeting(self) -> Pcm:
        whole = self._clips.greeting
        is_clipped = Fault.CLIPS_GREETING in self._faults
        return self._clips.without_its_start(whole, _LOST_FROM_GREETING_MS) if is_clipped else whole

    def reply(self, *, keys: str, at_pick_up: bool, after_a_murmur: bool, was_cut: bool) -> Pcm:
        """Keys that end in # are read back."""
        joined = self._clips.joined
        if Fault.ONLY_PROMPTS in self._faults:
            return joined("prompt")
        if Fault.ONLY_STALLS in self._faults:
            return joined("filler")
        if after_a_murmur and Fault.CHANGES_TOPIC in self._faults:
            return joined("afresh")
        speech = next(self._replies)
        if was_cut and "after a cut" in self._clips.stock:
            speech = joined("after a cut")
        if self.interview:
            speech = joined(*[part for sentence in self.interview.next_turn() for part in (_BREATH_MS, sentence)][1:])
        if self._ad_libs and at_pick_up:
            speech = joined("pick-up", _BREATH_MS, speech)
        if self._ad_libs and keys.endswith("#") and (digits := [key for key in keys if key.isdigit()]):
            speech = joined("keys", *(part for key in digits for part in (_BREATH_MS / 2, key)), _BREATH_MS, speech)
        if Fault.SPEAKS_WITH_HOLES in self._faults:
            speech = self._clips.with_hole(speech, _HOLE_MS)
        if Fault.ANSWERS_TWICE in self._faults:
            speech = joined(speech, SECOND_REPLY_MS, speech)
        if self._lookup_ms:
            found = ("found", _BREATH_MS) if self._ad_libs else ()
            speech = joined("filler", self._lookup_ms, *found, speech)
        return joined("guess", _BREATH_MS, speech) if Fault.INVENTS_ANSWER in self._faults else speech
