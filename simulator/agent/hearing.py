"""Which of the sounds on the line the reference agent takes for the caller's speech."""

import numpy as np

from simulator.agent.echo_canceller import EchoCanceller
from simulator.agent.jitter import Jitter
from simulator.agent.noise_meter import NoiseMeter
from simulator.agent.settings import AgentSettings, Deafness, Fault
from simulator.agent.turn import TrueTurn
from simulator.agent.vad import CallerSpeech, EnergyVad
from simulator.audio.samples import Pcm, Samples, Signal, Span, samples_in, to_signal

MISSED_ANSWER_MS = 700
_SHORTEST_UTTERANCE_MS = 100
_ROOM_MS = 300
_DEAF_AT_PICK_UP_MS = 2500

_HEARS_EVERYTHING = {Fault.STOPS_FOR_ANYTHING, Fault.HEARS_THE_ROOM, Fault.HEARS_ITSELF}


class AgentHearing:
    def __init__(self, settings: AgentSettings, rate: int, jitter: Jitter) -> None:
        self.speech: CallerSpeech | None = None  # the latest sound that it took for the caller's speech
        self.vad = EnergyVad(rate, hears_faint_voices=settings.min_level_db is not None)
        self._settings, self._faults, self._rate, self._jitter = settings, settings.faults, rate, jitter
        self._canceller = None if Fault.HEARS_ITSELF in self._faults else EchoCanceller(rate)
        self._shortest = self._samples(_SHORTEST_UTTERANCE_MS)
        self._meter = NoiseMeter(rate)
        self._earlier: CallerSpeech | None = None

    def hear(self, heard: Pcm, position: Samples, turn: TrueTurn | None) -> Signal | None:
        """`turn` is its own latest. Returns the frame as it heard it, or None while it is deaf."""
        frame = self._canceller.cancel(to_signal(heard)) if self._canceller else to_signal(heard)
        if Fault.DEAF_AT_PICK_UP in self._faults and position < self._samples(_DEAF_AT_PICK_UP_MS):
            frame = np.zeros_like(frame)
        if turn and (deaf := self._deaf_period(turn, Deafness.MUTES)) and deaf.start <= position < deaf.end:
            frame[: deaf.end - position], self.vad.utterance = 0, None
            if position + len(frame) <= deaf.end:  # or it would take this silence for the line's noise floor
                return None
        self.vad.hear(frame, position)
        if self._settings.min_snr_db is not None:
            self._meter.hear(frame, position, self.vad.utterance)
        if (utterance := self.vad.utterance) and utterance.loud >= self._shortest:
            self._weigh(utterance, is_over_its_turn=turn is not None and min(utterance.start, position) < turn.end)
        return frame

    def note_said(self, said: Pcm) -> None:
        if self._canceller:
            self._canceller.note_said(said)

    def discards(self, utterance: CallerSpeech, turn: TrueTurn) -> bool:
        deaf = self._deaf_period(turn, Deafness.DISCARDS)
        return deaf is not None and deaf.start <= utterance.start < min(deaf.end, turn.end)

    def is_lost_in_noise(self, utterance: CallerSpeech) -> bool:
        least_db = self._settings.min_snr_db
        return least_db is not None and not utterance.has_keys and self._meter.snr_db(utterance) < least_db

    def _weigh(self, utterance: CallerSpeech, *, is_over_its_turn: bool) -> None:
        least_db = self._settings.min_level_db
        is_faint = least_db is not None and not utterance.has_keys and utterance.level_db < least_db
        if is_over_its_turn and is_faint:
            if utterance is self.speech and not utterance.was_acted_on:  # it began louder than it went on
                self.speech = self._earlier
        elif is_over_its_turn and not (utterance.is_near or self._faults & _HEARS_EVERYTHING):
            if least_db is None and utterance.loud >= self._samples(_ROOM_MS):
                self.vad.shut_out_the_room()
        elif utterance is not self.speech and not self._misses(utterance):
            self._earlier, self.speech = self.speech, utterance

    def _misses(self, utterance: CallerSpeech) -> bool:
        return Fault.MISSES_SHORT_ANSWERS in self._faults and utterance.length <= self._samples(MISSED_ANSWER_MS)

    def _deaf_period(self, turn: TrueTurn, kind: Deafness) -> Span | None:
        if not self._settings.deaf_ms or self._settings.deafness != kind:
            return None
        length = self._samples(self._settings.deaf_ms + self._jitter.off_ms("deaf", turn.start))
        return Span(turn.start, turn.start + length)

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._rate)
