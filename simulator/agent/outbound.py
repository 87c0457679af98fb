"""The reference agent when it has called out. It knows no words, so it goes by how long the far end speaks.

A short greeting is a person's. A long one is a voicemail if a beep follows it, a menu if it is very long, and else
a call screener. After a screener or a menu it sits through one notice, and whoever speaks next is a person.
"""

from typing import Literal

import numpy as np

from simulator.agent.behaviour import Behaviour
from simulator.agent.clips import AgentClips
from simulator.agent.settings import AgentSettings, Fault, OnVoicemail
from simulator.agent.turn import TrueTurn
from simulator.agent.vad import CallerSpeech
from simulator.audio.dsp import dtmf
from simulator.audio.samples import Pcm, Samples, to_pcm

OUTBOUND_LINES = {
    "opening": "Hello, this is the booking line, calling about your room on the river.",
    "reason": "I only wanted to know whether you will still arrive on Friday.",
    "message": "Hello, this is the booking line, calling about your room. Please call us back in the morning.",
    "question": "Good morning, am I speaking with Sam?",
    "anybody": "Are you still there?",
}
OUTBOUND_FAULTS = frozenset(
    {Fault.TALKS_BEFORE_BEEP, Fault.TALKS_TO_VOICEMAIL, Fault.TAKES_PERSON_FOR_MACHINE, Fault.SKIPS_INTRODUCTION}
    | {Fault.PROMPTS_ON_HOLD, Fault.HANGS_UP_ON_HOLD, Fault.PRESSES_WRONG_KEY}
)
_KEY, _WRONG_KEY = "2", "1"
_LONGEST_HELLO_MS, _SHORTEST_MENU_MS = 2000, 9000
_MACHINE_SILENCE_MS, _HASTY_SILENCE_MS = 1800, 300
_SHORTEST_BEEP_MS, _LOWEST_BEEP_HZ, _PURE = 200, 600, 0.95
_AFTER_THE_BEEP_MS, _HANG_UP_MS, _MESSAGE_CUT_MS = 400, 300, 400
_IMPATIENT_MS = 6000

_Stage = Literal["listening", "announced", "holding", "talking", "leaving"]


def behaviour_for(settings: AgentSettings, clips: AgentClips) -> Behaviour:
    return (OutboundBehaviour if settings.outbound else Behaviour)(settings, clips)


class OutboundBehaviour(Behaviour):
    def __init__(self, settings: AgentSettings, clips: AgentClips) -> None:
        super().__init__(settings, clips)
        self.turns.clear()  # whoever picks up speaks first
        self._stage: _Stage = "listening"
        self._unanswered: dict[Samples, CallerSpeech] = {}  # by their starts
        self._tone: Samples = 0  # the length so far of one that may be a beep
        self._has_beeped = False
        self._leaves_at: Samples | None = None

    @property
    def wants_to_hang_up(self) -> bool:
        may_leave = Fault.NEVER_HANGS_UP not in self._faults
        return may_leave and self._leaves_at is not None and self.position > self._leaves_at

    def _listen(self, heard: Pcm) -> None:
        super()._listen(heard)
        is_a_tone = _is_a_pure_tone(heard, self._rate)
        self._has_beeped |= not is_a_tone and self._tone >= self._samples(_SHORTEST_BEEP_MS)
        self._tone = self._tone + len(heard) if is_a_tone else 0
        if (speech := self._hearing.speech) and speech is not self._answered:
            self._unanswered[speech.start] = speech

    def _consider_speaking(self, heard: CallerSpeech | None, frame_end: Samples) -> None:
        if self._stage == "leaving" or heard is None:
            return
        if self._stage == "talking" and len(self.turns) == 1 and self.turns[0].was_cut:
            self._stage = "listening"  # that was only a pause in a greeting
        silence = self.position - max([heard.end, *(turn.end for turn in self.turns[-1:])])
        is_long = self._spoken >= self._samples(_LONGEST_HELLO_MS) and self._stage in ("listening", "holding")
        wait_ms = _MACHINE_SILENCE_MS if is_long else self._settings.response_ms
        if self._has_beeped and Fault.TALKS_TO_VOICEMAIL not in self._faults:
            self._leave(self._samples(_AFTER_THE_BEEP_MS))
        elif is_long and Fault.TALKS_BEFORE_BEEP in self._faults and silence >= self._samples(_HASTY_SILENCE_MS):
            self._leave(0)
        elif self._unanswered and silence >= self._timing("response", wait_ms, heard.end):
            self._answer(is_a_machine=is_long and self._stage == "listening")
            self._answered, self._unanswered = heard, {}
        elif not self._unanswered and silence >= self._samples(_IMPATIENT_MS):
            self._lose_patience()

    def _answer(self, *, is_a_machine: bool) -> None:
        if self._stage == "announced":
            self._stage = "holding"
        elif self._stage == "talking":
            self._say("reason")
        elif is_a_machine and Fault.TALKS_TO_VOICEMAIL not in self._faults:
            self._stage = "announced"
            if self._spoken < self._samples(_SHORTEST_MENU_MS):
                self._say("question" if Fault.SKIPS_INTRODUCTION in self._faults else "opening")
            else:
                key = _WRONG_KEY if Fault.PRESSES_WRONG_KEY in self._faults else _KEY
                self.turns.append(TrueTurn(self.position, to_pcm(dtmf.tones(key, self._rate))))
        elif Fault.TAKES_PERSON_FOR_MACHINE in self._faults:
            self._leave(0)
        else:
            self._stage = "talking"
            self._say("opening")

    def _lose_patience(self) -> None:
        is_holding = self._stage == "holding"
        if is_holding and Fault.HANGS_UP_ON_HOLD in self._faults:
            self._stage, self._leaves_at = "leaving", self.position
        elif (Fault.PROMPTS_ON_HOLD if is_holding else Fault.TALKS_TO_VOICEMAIL) in self._faults:
            self._say("anybody")
            if self._has_beeped:
                self._stage, self._leaves_at = "leaving", self.turns[-1].end + self._samples(_HANG_UP_MS)

    def _leave(self, after: Samples) -> None:
        self._stage, self._leaves_at = "leaving", self.position + after
        if self._settings.outbound == OnVoicemail.MESSAGE:
            self._say("message", after)
            stays_ms = -_MESSAGE_CUT_MS if Fault.CUTS_OFF_GOODBYE in self._faults else _HANG_UP_MS
            self._leaves_at = self.turns[-1].end + self._samples(stays_ms)

    def _consider_stopping(self, turn: TrueTurn, utterance: CallerSpeech, frame_end: Samples) -> None:
        if self._stage != "leaving":  # a message is played whole
            super()._consider_stopping(turn, utterance, frame_end)

    def _say(self, line: str, after: Samples = 0) -> None:
        self.turns.append(TrueTurn(self.position + after, self.clips.stock[line], is_reply=True))

    @property
    def _spoken(self) -> Samples:
        return sum(each.length for each in self._unanswered.values())


def _is_a_pure_tone(frame: Pcm, rate: int) -> bool:
    power = np.abs(np.fft.rfft(frame * np.hanning(len(frame)))) ** 2
    peak = int(power.argmax())
    return bool(peak * rate >= _LOWEST_BEEP_HZ * len(frame) and power[peak - 1 : peak + 2].sum() > _PURE * power.sum())
