"""The reference agent's side of one call. It returns a frame for each frame, so its clock is the caller's samples."""

from dataclasses import dataclass

import numpy as np
import structlog

from simulator.agent.answers import Answers
from simulator.agent.clips import AgentClips
from simulator.agent.echo_canceller import EchoCanceller
from simulator.agent.settings import AgentSettings, Fault
from simulator.agent.vad import CallerSpeech, EnergyVad
from simulator.audio.dsp.dtmf import KEY_MS
from simulator.audio.dsp.levels import gain
from simulator.audio.samples import Pcm, Samples, samples_in, to_signal

log = structlog.get_logger(__name__)

_SHORTEST_UTTERANCE_MS = 100
_STILL_SPEAKING_MS = 100
_ROOM_MS = 300
_HANG_UP_MS = 300
_WORDLESS_MS = 900  # it takes anything shorter for a murmur, and may resume after it
# The timings of the faults.
_GOODBYE_CUT_MS = 600
_LATE_GREETING_MS = 4500
_DEAF_MS = 2500
_MISSED_ANSWER_MS = 700
_BUFFERED_MS = 3000
_HASTY_REPLY_MS = 300
_SLOWER_EACH_TURN_MS = 1300
_MURMUR_EVERY_MS = 2000

_HEARS_EVERYTHING = {Fault.STOPS_FOR_ANYTHING, Fault.HEARS_THE_ROOM, Fault.HEARS_ITSELF}
_STOPS_FOR_MURMURS = {Fault.STOPS_FOR_ANYTHING, Fault.CHANGES_TOPIC}


@dataclass
class TrueTurn:
    """What the agent really did, to check measurements against."""

    start: Samples
    speech: Pcm
    was_cut: bool = False

    @property
    def end(self) -> Samples:
        return self.start + len(self.speech)


class Behaviour:
    def __init__(self, settings: AgentSettings, clips: AgentClips) -> None:
        self.position: Samples = 0
        self.turns: list[TrueTurn] = []
        self.keys = ""
        self.clips = clips
        self.sends_audio = Fault.NO_AUDIO not in settings.faults
        self._settings = settings
        self._faults = settings.faults
        self._rate = clips.rate
        self._answers = Answers(settings, clips)
        self.interview = self._answers.interview
        self._vad = EnergyVad(clips.rate)
        self._canceller = None if Fault.HEARS_ITSELF in self._faults else EchoCanceller(clips.rate)
        self._replies_given = self._keys_pressed = self._keys_answered = self._prompts_in_a_row = 0
        self._heard: CallerSpeech | None = None  # the latest sound that it took for the caller's speech
        self._answered: CallerSpeech | None = None
        self._yielded_to: CallerSpeech | None = None
        self._murmurs: list[TrueTurn] = []
        self._unsaid: Pcm = np.zeros(0, np.int16)  # the rest of the turn that it last gave up
        self._gain = 1.0
        if Fault.NO_GREETING not in self._faults:
            delay_ms = _LATE_GREETING_MS if Fault.GREETS_LATE in self._faults else settings.greeting_delay_ms
            self.turns.append(TrueTurn(self._samples(delay_ms), self._answers.greeting()))

    @property
    def wants_to_hang_up(self) -> bool:
        greeting_end = self.turns[0].end if self.turns else 0
        if Fault.HANGS_UP_EARLY in self._faults:
            return self.position > greeting_end + self._samples(_HANG_UP_MS)
        has_said_goodbye = self._replies_given == self._settings.hangs_up_after or self._prompts_in_a_row == 2
        if not has_said_goodbye or Fault.NEVER_HANGS_UP in self._faults:
            return False
        after_ms = -_GOODBYE_CUT_MS if Fault.CUTS_OFF_GOODBYE in self._faults else _HANG_UP_MS
        return self.position > self.turns[-1].end + self._samples(after_ms)

    def hear_key(self, key: str) -> None:
        """A key that came as an event. It is called when the key is released."""
        log.info("key", key=key)
        self._keys_pressed += 1
        if not (Fault.LOSES_KEYS in self._faults and self._keys_pressed % 2 == 0 and key.isdigit()):
            self.keys += key
        self._vad.hear_key(self.position - self._samples(KEY_MS), self.position)

    def exchange(self, heard: Pcm) -> Pcm:
        start, end = self.position, self.position + len(heard)
        is_speaking = bool(self.turns) and self.turns[-1].end > start
        self._listen(heard, is_speaking=is_speaking)
        if self._heard and is_speaking:
            self._consider_stopping(self.turns[-1], self._heard, end)
        elif not is_speaking and not self._is_mute:
            if self._heard and self._takes_for_a_false_stop(self._heard):
                self._consider_resuming(self._heard, end)
            elif self._heard:
                self._consider_murmuring(self._heard)
                self._consider_replying(self._heard, end)
            self._consider_prompting()
        if self._settings.duck_db and self.turns:
            self._duck(self.turns[-1], start, end)
        said = np.zeros(len(heard), np.int16)
        for turn in self._murmurs[-1:] + self.turns[-2:]:
            piece = turn.speech[max(0, start - turn.start) : max(0, end - turn.start)]
            said[max(0, turn.start - start) :][: len(piece)] = piece
        if self._canceller:
            self._canceller.note_said(to_signal(said))
        self.position = end
        return said

    def _listen(self, heard: Pcm, *, is_speaking: bool) -> None:
        frame = self._canceller.cancel(to_signal(heard)) if self._canceller else to_signal(heard)
        is_deaf = Fault.DEAF_AT_PICK_UP in self._faults and self.position < self._samples(_DEAF_MS)
        self._vad.hear(np.zeros_like(frame) if is_deaf else frame, self.position)
        utterance = self._vad.utterance
        if utterance is None or utterance.loud < self._samples(_SHORTEST_UTTERANCE_MS):
            return
        is_over_its_turn = is_speaking or (bool(self.turns) and utterance.start < self.turns[-1].end)
        if is_over_its_turn and not (utterance.is_near or self._faults & _HEARS_EVERYTHING):
            if utterance.loud >= self._samples(_ROOM_MS):
                self._vad.shut_out_the_room()
        elif Fault.MISSES_SHORT_ANSWERS not in self._faults or utterance.length > self._samples(_MISSED_ANSWER_MS):
            self._heard = utterance

    def _consider_stopping(self, turn: TrueTurn, utterance: CallerSpeech, frame_end: Samples) -> None:
        if Fault.IGNORES_INTERRUPTS in self._faults or utterance is self._yielded_to or utterance.end <= turn.start:
            return
        fade, whole = self._samples(self._settings.fade_ms), turn.end
        decided = max(utterance.start + self._samples(self._settings.stop_ms) - fade, self.position)
        is_interrupt = utterance.has_keys or utterance.end >= decided - self._samples(_STILL_SPEAKING_MS)
        if decided >= min(frame_end, turn.end) or not (is_interrupt or self._faults & _STOPS_FOR_MURMURS):
            return
        decided += self._samples(_BUFFERED_MS) if Fault.PLAYS_OUT_BUFFER in self._faults else 0
        decided = turn.start + self.clips.stop_in(turn.speech, decided - turn.start, self._settings.finishes)
        stop = decided + fade
        kept, fading, rest = np.split(turn.speech, [max(0, decided - turn.start), max(0, stop - turn.start)])
        turn.speech = np.concatenate([kept, (fading * np.linspace(1, 0, fade)[: len(fading)]).astype(np.int16)])
        turn.start = min(turn.start, stop)  # one that had yet to begin is over now
        turn.was_cut, self._yielded_to, self._answered, self._prompts_in_a_row = decided < whole, utterance, None, 0
        self._unsaid = rest
        if Fault.COMES_BACK in self._faults:
            self.turns.append(TrueTurn(stop + self._samples(self._settings.comes_back_ms), rest))

    def _duck(self, turn: TrueTurn, start: Samples, end: Samples) -> None:
        """Lowers its voice until it knows whether the caller is interrupting. The gain ramps, so as not to click."""
        heard = self._heard
        is_undecided = heard and turn.start < heard.end and start < heard.start + self._samples(self._settings.stop_ms)
        wanted = gain(-self._settings.duck_db) if is_undecided or turn.was_cut else 1.0
        if min(wanted, self._gain) < 1 and turn.start <= start < turn.end:
            turn.speech = turn.speech.copy()  # other calls share it
            piece = turn.speech[start - turn.start : end - turn.start]
            piece[:] = piece * np.linspace(self._gain, wanted, end - start)[: len(piece)]
        self._gain = wanted

    def _consider_resuming(self, utterance: CallerSpeech, frame_end: Samples) -> None:
        due = max(utterance.end + self._samples(self._settings.resumes_ms), self.position)
        if due < frame_end:
            self.turns.append(TrueTurn(due, self._unsaid))
            self._answered, self._unsaid = utterance, self._unsaid[:0]

    def _takes_for_a_false_stop(self, utterance: CallerSpeech) -> bool:
        is_wordless = utterance.length < self._samples(_WORDLESS_MS) and not utterance.has_keys
        return bool(self._settings.resumes_ms and len(self._unsaid)) and utterance is self._yielded_to and is_wordless

    def _consider_replying(self, utterance: CallerSpeech, frame_end: Samples) -> None:
        last_turn = self.turns[-1] if self.turns else None
        is_short = utterance.length < self._samples(self._settings.stop_ms)
        was_a_murmur = last_turn and not last_turn.was_cut and utterance.start < last_turn.end and is_short
        since = max(utterance.end, last_turn.end if last_turn and Fault.PLAYS_OUT_BUFFER in self._faults else 0)
        since = max(since, last_turn.end if last_turn and last_turn.was_cut else 0)  # the delay counts from its stop
        due = max(since + self._samples(self._response_ms), self.position)
        if due >= frame_end or was_a_murmur or utterance is self._answered:
            return
        self._answered, self._prompts_in_a_row = utterance, 0
        ends_in_a_noise = utterance.end - utterance.resumed_at < self._samples(_MISSED_ANSWER_MS)
        if Fault.DROPS_REPLY in self._faults and ends_in_a_noise:
            return
        speech = self._answers.reply(
            keys=self.keys[self._keys_answered :],
            at_pick_up=utterance.start < self._samples(self._settings.greeting_delay_ms) and not self._replies_given,
            after_a_murmur=is_short and utterance is self._yielded_to,
            was_cut=utterance is self._yielded_to,
        )
        self._replies_given, self._keys_answered = self._replies_given + 1, len(self.keys)
        self.turns.append(TrueTurn(due, speech))

    def _consider_murmuring(self, utterance: CallerSpeech) -> None:
        since = max([utterance.start, *(murmur.start for murmur in self._murmurs[-1:])])
        if Fault.MURMURS in self._faults and utterance.end - since > self._samples(_MURMUR_EVERY_MS):
            self._murmurs.append(TrueTurn(self.position, self.clips.stock["murmur"]))

    def _consider_prompting(self) -> None:
        """It asks a silent caller once, and half as long after that says goodbye."""
        patience_ms, prompts = self._settings.patience_ms, self._prompts_in_a_row
        if not patience_ms or prompts == 2 or Fault.IGNORES_SILENCE in self._faults:
            return
        last_turn_end = self.turns[-1].end if self.turns else 0
        if self._heard and self._heard is not self._answered and self._heard.start >= last_turn_end:
            return
        silent_since = max(last_turn_end, self._heard.end if self._heard else 0)
        if self.position >= silent_since + self._samples(patience_ms / (1 + prompts)):
            self.turns.append(TrueTurn(self.position, self.clips.stock["goodbye" if prompts else "prompt"]))
            self._prompts_in_a_row += 1

    @property
    def _is_mute(self) -> bool:
        has_yielded = self._yielded_to is not None
        return Fault.NEVER_REPLIES in self._faults or (Fault.MUTE_AFTER_INTERRUPT in self._faults and has_yielded)

    @property
    def _response_ms(self) -> float:
        usual_ms = _HASTY_REPLY_MS if Fault.JUMPS_IN in self._faults else self._settings.response_ms
        return usual_ms + (_SLOWER_EACH_TURN_MS * (self._replies_given + 1) if Fault.SLOWS_DOWN in self._faults else 0)

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._rate)
