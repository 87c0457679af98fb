"""The reference agent's side of one call. It returns a frame for each frame, so its clock is the caller's samples."""

import numpy as np
import structlog

from simulator.agent.answers import SECOND_REPLY_MS, Answers
from simulator.agent.clips import AgentClips
from simulator.agent.hearing import MISSED_ANSWER_MS, AgentHearing
from simulator.agent.jitter import Jitter
from simulator.agent.race import RaceWatch
from simulator.agent.settings import AgentSettings, Fault, RaceEffect
from simulator.agent.turn import TrueTurn
from simulator.agent.vad import WORDLESS_MS, CallerSpeech
from simulator.audio.dsp.dtmf import KEY_MS
from simulator.audio.dsp.levels import gain
from simulator.audio.samples import Pcm, Samples, samples_in

log = structlog.get_logger(__name__)

_STILL_SPEAKING_MS = 100
_JUST_NOW_MS = 100
_HANG_UP_MS = 300
# The timings of the faults.
_GOODBYE_CUT_MS = 600
_LATE_GREETING_MS = 4500
_BUFFERED_MS = 3000
_HASTY_REPLY_MS = 300
_SLOWER_EACH_TURN_MS = 1300
_MURMUR_EVERY_MS = 2000

_STOPS_FOR_MURMURS = {Fault.STOPS_FOR_ANYTHING, Fault.CHANGES_TOPIC}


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
        self._jitter = Jitter(settings.jitter_ms, settings.seed)
        self._hearing = AgentHearing(settings, clips.rate, self._jitter)
        self._race = RaceWatch(settings.race, clips.rate, self._jitter, self._hearing.vad) if settings.race else None
        self._owes_a_repeat = False
        self._repeat: TrueTurn | None = None
        self._replies_given = self._keys_pressed = self._keys_answered = self._prompts_in_a_row = 0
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
        if self._has_raced(RaceEffect.HANGS_UP):
            return True
        if Fault.HANGS_UP_EARLY in self._faults:
            greeting_end = self.turns[0].end if self.turns else 0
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
        self._hearing.vad.hear_key(self.position - self._samples(KEY_MS), self.position)

    def exchange(self, heard: Pcm) -> Pcm:
        start, end = self.position, self.position + len(heard)
        self._listen(heard)
        is_speaking, speech = bool(self.turns) and self.turns[-1].end > start, self._hearing.speech
        if speech and is_speaking:
            self._consider_stopping(self.turns[-1], speech, end)
        elif not is_speaking and not self._is_mute:
            self._consider_speaking(speech, end)
        if self._settings.duck_db and self.turns:
            self._duck(self.turns[-1], start, end)
        said = np.zeros(len(heard), np.int16)
        for turn in self._murmurs[-1:] + self.turns[-2:]:
            if (into := start - turn.start) < len(turn.speech) and turn.start < end:
                piece = turn.speech[max(0, into) : end - turn.start]
                said[max(0, -into) :][: len(piece)] = piece
        self._hearing.note_said(said)
        self.position = end
        return said

    def _listen(self, heard: Pcm) -> None:
        line = self._hearing.speech
        line_end = line.end if self._race and line and not self._is_a_murmur(line) else None
        frame = self._hearing.hear(heard, self.position, self.turns[-1] if self.turns else None)
        if frame is None or not (self._race and self._race.fires(frame, self.position, line_end, self.turns)):
            return
        self._owes_a_repeat = self._race.effect == RaceEffect.ANSWERS_TWICE
        if self._race.effect == RaceEffect.MUTE and self.turns and (turn := self.turns[-1]).end > self.position:
            turn.speech, turn.was_cut = turn.speech[: max(0, self.position - turn.start)], True

    def _has_raced(self, effect: RaceEffect, over: CallerSpeech | None = None) -> bool:
        race = self._race
        return bool(race and race.cause and race.effect == effect and (over is None or race.is_caused_by(over)))

    def _consider_stopping(self, turn: TrueTurn, utterance: CallerSpeech, frame_end: Samples) -> None:
        if utterance.end <= turn.start or utterance is self._yielded_to or Fault.IGNORES_INTERRUPTS in self._faults:
            return
        if self._hearing.discards(utterance, turn) or self._has_raced(RaceEffect.TALKS_OVER, utterance):
            return
        fade, whole = self._samples(self._settings.fade_ms), turn.end
        decided = max(utterance.start + self._stop_after(utterance) - fade, self.position)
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
        self._unsaid, utterance.was_acted_on = rest, True
        if Fault.COMES_BACK in self._faults:
            self.turns.append(TrueTurn(stop + self._samples(self._settings.comes_back_ms), rest))

    def _duck(self, turn: TrueTurn, start: Samples, end: Samples) -> None:
        """Lowers its voice until it knows whether the caller is interrupting. The gain ramps, so as not to click."""
        heard = self._hearing.speech
        is_undecided = heard and turn.start < heard.end and start < heard.start + self._stop_after(heard)
        wanted = gain(-self._settings.duck_db) if is_undecided or turn.was_cut else 1.0
        if min(wanted, self._gain) < 1 and turn.start <= start < turn.end:
            turn.speech = turn.speech.copy()  # other calls share it
            piece = turn.speech[start - turn.start : end - turn.start]
            piece[:] = piece * np.linspace(self._gain, wanted, end - start)[: len(piece)]
        self._gain = wanted

    def _consider_speaking(self, heard: CallerSpeech | None, frame_end: Samples) -> None:
        if self._owes_a_repeat and self._repeats_its_reply():
            return
        if heard and heard is not self._answered and self._talks_over(heard):
            self._answered, heard.was_acted_on = heard, True
            self._reply(heard, self.position)
        elif heard and self._takes_for_a_false_stop(heard):
            self._consider_resuming(heard, frame_end)
        elif heard:
            self._consider_murmuring(heard)
            self._consider_replying(heard, frame_end)
        self._consider_prompting(heard)

    def _talks_over(self, utterance: CallerSpeech) -> bool:
        return utterance.end > self.position and self._has_raced(RaceEffect.TALKS_OVER, utterance)

    def _repeats_its_reply(self) -> bool:
        """After a race, it repeats the first reply that it gets to finish."""
        last = self.turns[-1] if self.turns else None
        if self._repeat and len(self._repeat.speech):
            self._owes_a_repeat, self._repeat = False, None
        elif last and last.is_reply and not last.was_cut and last.end > self.position - self._samples(_JUST_NOW_MS):
            self._repeat = TrueTurn(last.end + self._samples(SECOND_REPLY_MS), last.speech)
            self.turns.append(self._repeat)
            return True
        return False

    def _consider_resuming(self, utterance: CallerSpeech, frame_end: Samples) -> None:
        due = max(utterance.end + self._timing("resume", self._settings.resumes_ms, utterance.end), self.position)
        if due < frame_end:
            self.turns.append(TrueTurn(due, self._unsaid))
            self._answered, self._unsaid = utterance, self._unsaid[:0]

    def _takes_for_a_false_stop(self, utterance: CallerSpeech) -> bool:
        is_wordless = utterance.length < self._samples(WORDLESS_MS) and not utterance.has_keys
        return bool(self._settings.resumes_ms and len(self._unsaid)) and utterance is self._yielded_to and is_wordless

    def _consider_replying(self, utterance: CallerSpeech, frame_end: Samples) -> None:
        if utterance is self._answered or self._is_a_murmur(utterance):
            return
        since = utterance.end
        if self.turns:
            turn = self.turns[-1]
            waits = turn.was_cut or Fault.PLAYS_OUT_BUFFER in self._faults or self._hearing.discards(utterance, turn)
            since = max(since, turn.end if waits else 0)  # the delay counts from its stop
        due = max(since + self._timing("response", self._response_ms, since), self.position)
        if due >= frame_end:
            return
        self._answered, self._prompts_in_a_row, utterance.was_acted_on = utterance, 0, True
        if not (self._drops_the_reply_to(utterance) or self._hearing.is_lost_in_noise(utterance)):
            self._reply(utterance, due)

    def _drops_the_reply_to(self, utterance: CallerSpeech) -> bool:
        if self._race and (cause := self._race.cause) and self._race.effect == RaceEffect.DROPS_REPLY:
            return utterance.start < cause.end
        ends_in_a_noise = utterance.end - utterance.resumed_at < self._samples(MISSED_ANSWER_MS)
        return Fault.DROPS_REPLY in self._faults and ends_in_a_noise

    def _reply(self, utterance: CallerSpeech, at: Samples) -> None:
        speech = self._answers.reply(
            keys=self.keys[self._keys_answered :],
            at_pick_up=utterance.start < self._samples(self._settings.greeting_delay_ms) and not self._replies_given,
            after_a_murmur=utterance.length < self._stop_after(utterance) and utterance is self._yielded_to,
            was_cut=utterance is self._yielded_to,
        )
        self._replies_given, self._keys_answered = self._replies_given + 1, len(self.keys)
        self.turns.append(TrueTurn(at, speech, is_reply=True))

    def _is_a_murmur(self, utterance: CallerSpeech) -> bool:
        """Whether it spoke through this, as too short to be an interruption."""
        if not self.turns or self.turns[-1].was_cut or utterance is self._answered:
            return False
        return utterance.start < self.turns[-1].end and utterance.length < self._stop_after(utterance)

    def _consider_murmuring(self, utterance: CallerSpeech) -> None:
        if Fault.MURMURS not in self._faults:
            return
        since = max([utterance.start, *(murmur.start for murmur in self._murmurs[-1:])])
        if utterance.end - since > self._samples(_MURMUR_EVERY_MS):
            self._murmurs.append(TrueTurn(self.position, self.clips.stock["murmur"]))

    def _consider_prompting(self, heard: CallerSpeech | None) -> None:
        """It asks a silent caller once, and half as long after that says goodbye."""
        patience_ms, prompts = self._settings.patience_ms, self._prompts_in_a_row
        if not patience_ms or prompts == 2 or Fault.IGNORES_SILENCE in self._faults:
            return
        last_turn_end = self.turns[-1].end if self.turns else 0
        if heard and heard is not self._answered and heard.start >= last_turn_end:
            return
        silent_since = max(last_turn_end, heard.end if heard else 0)
        if self.position >= silent_since + self._timing("patience", patience_ms / (1 + prompts), silent_since):
            self.turns.append(TrueTurn(self.position, self.clips.stock["goodbye" if prompts else "prompt"]))
            self._prompts_in_a_row += 1

    @property
    def _is_mute(self) -> bool:
        if self._has_raced(RaceEffect.MUTE):
            return True
        has_yielded = self._yielded_to is not None
        return Fault.NEVER_REPLIES in self._faults or (Fault.MUTE_AFTER_INTERRUPT in self._faults and has_yielded)

    @property
    def _response_ms(self) -> float:
        usual_ms = _HASTY_REPLY_MS if Fault.JUMPS_IN in self._faults else self._settings.response_ms
        return usual_ms + (_SLOWER_EACH_TURN_MS * (self._replies_given + 1) if Fault.SLOWS_DOWN in self._faults else 0)

    def _stop_after(self, utterance: CallerSpeech) -> Samples:
        return self._timing("stop", self._settings.stop_ms, utterance.start)

    def _timing(self, name: str, usual_ms: float, occasion: Samples) -> Samples:
        return self._samples(max(0, usual_ms + self._jitter.off_ms(name, occasion)))

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._rate)
