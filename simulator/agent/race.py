"""Watches for the sound that sets off a planted race."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from simulator.agent.jitter import Jitter
from simulator.agent.settings import Race, RaceAnchor, RaceEffect, RaceTrigger
from simulator.agent.turn import TrueTurn
from simulator.agent.vad import UTTERANCE_GAP_MS, WORDLESS_MS, CallerSpeech, EnergyVad
from simulator.audio.dsp.levels import audible_spans
from simulator.audio.samples import Samples, Signal, to_signal

_QUIET_AFTER_A_LINE_MS = 150  # a shorter gap lies between two words
_SHORTEST_PAUSE_MS = 300
# A cough has voiced grunts too, but its loudest part is breath.
_ENOUGH_TO_TELL_MS = 110
_VOICED_ON_AVERAGE = 0.68  # weighted by energy. A cough reaches 0.65, and a hoarse "uh-huh" 0.7.
_VOWEL, _VOWEL_MS = 0.94, 60


@dataclass
class _Stimulus:
    start: Samples
    end: Samples
    energy: float = 0
    voiced_energy: float = 0
    vowels: Samples = 0
    is_a_voice: bool = False


class RaceWatch:
    """It finds onsets itself, since the VAD joins a new sound to a line that has only just ended."""

    def __init__(self, race: Race, rate: int, jitter: Jitter, vad: EnergyVad) -> None:
        self.cause: _Stimulus | None = None  # the latest sound that set it off
        self._race, self._rate, self._jitter, self._vad = race, rate, jitter, vad
        self._in_window: _Stimulus | None = None
        self._quiet_since: Samples | None = None

    @property
    def effect(self) -> RaceEffect:
        return self._race.effect

    def is_caused_by(self, utterance: CallerSpeech) -> bool:
        return self.cause is not None and utterance.start < self.cause.end and self.cause.start < utterance.end

    def fires(self, frame: Signal, position: Samples, line_end: Samples | None, turns: Sequence[TrueTurn]) -> bool:
        """Takes each frame after the VAD has. `line_end` is as it stood before this frame."""
        if (sounding := self._vad.loud_part(frame, position)) is None:
            return False
        quiet_ms = float("inf") if self._quiet_since is None else self._ms(sounding.start - self._quiet_since)
        self._quiet_since = sounding.end
        if quiet_ms >= UTTERANCE_GAP_MS:
            self._in_window = None
        is_new = quiet_ms >= (_QUIET_AFTER_A_LINE_MS if self._race.anchor == RaceAnchor.LINE_END else UTTERANCE_GAP_MS)
        if is_new and not self._in_window and self._is_in_a_window(sounding.start, line_end, turns):
            self._in_window = _Stimulus(*sounding)
        if (sound := self._in_window) is None:
            return False
        sound.end = sounding.end
        if sound is self.cause or not self._is_a_trigger(sound, frame):
            return False
        self.cause = sound
        return True

    def _is_a_trigger(self, sound: _Stimulus, frame: Signal) -> bool:
        if self._race.trigger == RaceTrigger.ANYTHING:
            return True
        length_ms = self._ms(sound.end - sound.start)
        if not sound.is_a_voice:
            energy, voicing = float(frame @ frame), self._vad.voicing()
            sound.energy += energy
            sound.voiced_energy += energy * voicing
            sound.vowels += len(frame) * (voicing > _VOWEL)
            is_voiced = length_ms >= _ENOUGH_TO_TELL_MS and sound.voiced_energy > _VOICED_ON_AVERAGE * sound.energy
            sound.is_a_voice = is_voiced or self._ms(sound.vowels) >= _VOWEL_MS
        return sound.is_a_voice and (self._race.trigger == RaceTrigger.VOICE or length_ms >= WORDLESS_MS)

    def _is_in_a_window(self, onset: Samples, line_end: Samples | None, turns: Sequence[TrueTurn]) -> bool:
        race, off_ms = self._race, self._jitter.off_ms("race", onset)
        return any(race.from_ms <= self._ms(onset - at) - off_ms <= race.to_ms for at in self._anchors(line_end, turns))

    def _anchors(self, line_end: Samples | None, turns: Sequence[TrueTurn]) -> Iterator[Samples]:
        anchor = self._race.anchor
        if anchor == RaceAnchor.LINE_END and line_end is not None:
            yield line_end
        elif anchor == RaceAnchor.GREETING and turns and not turns[0].is_reply:
            yield turns[0].start
        elif turns and (turn := turns[-1]).is_reply:
            if anchor == RaceAnchor.ONSET:
                yield turn.start
            elif anchor == RaceAnchor.TURN_END and not turn.was_cut:
                yield turn.end
            elif anchor == RaceAnchor.AGENT_PAUSE:
                phrases = audible_spans(to_signal(turn.speech), self._rate, _SHORTEST_PAUSE_MS)
                yield from (turn.start + phrase.end for phrase in phrases[:-1])

    def _ms(self, length: Samples) -> float:
        return length * 1000 / self._rate
