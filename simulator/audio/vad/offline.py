"""Finds a channel's phrases after the call. Silero picks what is speech, and the level places each edge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.echo_removal import LineEcho
from simulator.audio.dsp.levels import SILENT_POWER, block_power, block_size, power_ratio, runs_of, smoothed
from simulator.audio.phrase import Phrase, PhraseEnding
from simulator.audio.samples import Samples, Signal, Span, samples_in, window_of
from simulator.audio.vad import silero
from simulator.audio.vad.edges import SPEECH_OVER_FLOOR, edge_threshold, edge_uncertainty, hidden_by_noise, sounds
from simulator.audio.vad.endings import AFTER_MS, BEFORE_MS, Fall, fall_of
from simulator.audio.vad.noisy_edges import SYLLABLE, speech_in_noise

# All in blocks of about 1 ms.
_SEARCH = 250  # how far Silero's edges may be from the true ones
_FLOOR_REACH = 2000
_PAUSE = 200  # a shorter silence does not end a phrase
_SHORTEST_SPEECH = 60
_FRAGMENT_REACH = 1300
_LONGEST_FRAGMENT = 400
_ONE_PACKET = 30
_LETS_GO, _SURELY_LONGER = 100, 150  # Silero, after a voice has ended

_CLEAR = power_ratio(11)  # a swell of office ambience comes close to this
_NOISY = power_ratio(34)  # a background within this of the peak hides the true edges
_FAR_OVER_FLOOR = power_ratio(18)
_UNDER_THE_VOICE = power_ratio(9)
_SURELY_SPEECH, _STILL_A_VOICE = 0.97, 0.85
_SWELLS = 97  # the percentile of the background
_DIES_AWAY_DB = 7  # with no larger step at its edge, an ending goes on under the noise


@dataclass(frozen=True)
class _SpeechRegion:
    start: int
    end: int
    peak: float
    floor_before: float
    floor_after: float
    doubtful_tail: int = 0  # that only the level or only Silero shows, so that it may be the background


def find_phrases(
    signal: Signal,
    rate: int,
    holes: Sequence[Span] = (),
    echo: LineEcho | None = None,
    *,
    is_whole: bool = False,
    is_opus: bool = False,
) -> list[Phrase]:
    """`holes` are where audio was lost or late. They never split a phrase, and never look like a cut.

    `is_whole` says that the speaker itself ended the audio, so a phrase that runs to the end is judged like any other.
    """
    if len(signal) < silero.WINDOW * block_size(rate):
        return []
    return _ChannelLevels(signal, rate, holes, echo, is_opus).phrases(is_whole=is_whole)


def concealed(signal: Signal, rate: int, holes: Sequence[Span]) -> Signal:
    """Fills each short hole with the sound before it, as a phone does."""
    filled = signal.copy() if holes else signal
    for start, end in holes:
        if end - start <= min(start, samples_in(3 * _ONE_PACKET, rate)) and end <= len(signal):
            filled[start:end] = filled[2 * start - end : start][::-1]
    return filled


def _speech_probability(narrowband: Signal) -> Signal:
    """Silero is less sure of quiet speech, so a quiet agent is turned up."""
    boost = np.clip(0.5 / max(float(np.abs(narrowband).max()), 1e-6), 1, 8)
    return silero.speech_probability(narrowband * np.float32(boost))


def _speech_regions(probability: Signal) -> dict[Span, float]:
    """Silero's rough regions, each with its highest probability."""
    return {
        Span(run.start * silero.WINDOW_MS, run.end * silero.WINDOW_MS): surest
        for run in runs_of(probability > silero.STILL_SPEECH, bridge=4)
        if run.length >= 2 and (surest := float(probability[run.start : run.end].max())) > silero.SPEECH
    }


class _ChannelLevels:
    """One channel's level, in blocks, with Silero's rough regions."""

    def __init__(self, signal: Signal, rate: int, holes: Sequence[Span], echo: LineEcho | None, is_opus: bool) -> None:
        self._is_opus = is_opus
        self._signal, self._rate, self._size, self._echo = concealed(signal, rate, holes), rate, block_size(rate), echo
        self._power = block_power(signal, rate)
        self._level = smoothed(self._power)
        blocks = len(self._level)
        # A block is a whole number of samples, so at 44.1 kHz it is a hair short. This keeps Silero in step with it.
        self._narrowband = resample(self._signal, 1000 * self._size, silero.RATE)
        self._probability = _speech_probability(self._narrowband)
        regions = _speech_regions(self._probability)
        self._is_lost = np.zeros(blocks, bool)
        for hole in holes:
            self._is_lost[max(0, hole.start // self._size) : -(-hole.end // self._size)] = True
        self._take_as_speech([region for region in regions if region.start < blocks])
        self._syllables = smoothed(self._power, SYLLABLE)
        self._voice = max((self._loudest_syllable(region) for region in self._regions), default=0.0)
        self._take_as_speech([region for region in self._regions if not self._is_ambience(region, regions[region])])
        if echo:
            is_echo = (self._level < echo.remains) & (echo.remains > self._usual_floor * SPEECH_OVER_FLOOR / 4)
            self._power[is_echo] = self._level[is_echo] = 0
            self._is_background &= ~is_echo

    def phrases(self, *, is_whole: bool) -> list[Phrase]:
        pieces = self._without_echoes(self._joined(sorted(self._pieces(), key=lambda piece: piece.start)))
        return [self._phrase(piece, is_whole=is_whole) for piece in pieces]

    def _take_as_speech(self, regions: list[Span]) -> None:
        self._regions, self._is_background = regions, ~self._is_lost
        for region in regions:
            self._is_background[max(0, region.start - _SEARCH) : region.end + _SEARCH // 2] = False
        self._usual_floor = self._overall_floor()

    def _loudest_syllable(self, region: Span) -> float:
        return float(self._syllables[region.start : region.end].max())

    def _is_ambience(self, region: Span, sureness: float) -> bool:
        """Voices in the background are close to the noise, and either far below the speaker or hardly like speech."""
        loudest = self._loudest_syllable(region)
        is_doubtful = loudest < self._voice / _UNDER_THE_VOICE or sureness < _SURELY_SPEECH
        return is_doubtful and loudest < self._usual_floor * _FAR_OVER_FLOOR

    def _overall_floor(self) -> float:
        background = self._level[self._is_background]
        if len(background) >= 100:
            return float(np.median(background))
        return float(np.percentile(self._level, 3))  # it is nearly all speech, and these are its pauses

    def _joined(self, pieces: list[_SpeechRegion]) -> list[_SpeechRegion]:
        joined: list[_SpeechRegion] = []
        for piece in pieces:
            last = joined[-1] if joined else None
            if last is None or np.count_nonzero(~self._is_lost[last.end : piece.start]) >= _PAUSE:
                joined.append(piece)
            elif piece.end > last.end:
                peak = max(last.peak, piece.peak)
                joined[-1] = replace(piece, start=last.start, peak=peak, floor_before=last.floor_before)
        return [piece for piece in joined if piece.end - piece.start >= _SHORTEST_SPEECH]

    def _without_echoes(self, pieces: list[_SpeechRegion]) -> list[_SpeechRegion]:
        """Subtraction misses the echo where its delay jumps. That is faint, and no louder than the echo was."""
        if self._echo is None or not pieces:
            return pieces
        echo, faint = self._echo.level, max(piece.peak for piece in pieces) / power_ratio(12)

        def is_echo(piece: _SpeechRegion) -> bool:
            own = float(self._level[piece.start : piece.end].max())
            return own < faint and own < 4 * echo[max(0, piece.start - _SEARCH) : piece.end + _SEARCH].max()

        return [piece for piece in pieces if not is_echo(piece)]

    def _fall(self, piece: _SpeechRegion) -> Fall:
        start = piece.end * self._size - samples_in(BEFORE_MS, self._rate)
        around = window_of(self._signal, start, samples_in(BEFORE_MS + AFTER_MS, self._rate))
        return fall_of(around, self._rate, self._masking(piece.end, piece.floor_after), is_opus=self._is_opus)

    def _masking(self, edge: int, floor: float) -> float:
        return max(floor, float(self._echo.remains[max(0, edge - 20) : edge + 20].max()) / 2) if self._echo else floor

    def _phrase(self, piece: _SpeechRegion, *, is_whole: bool) -> Phrase:
        fall = self._fall(piece)
        ran_out = piece.end >= len(self._power) - _PAUSE // 2 and not is_whole
        ending = "lost" if ran_out else self._ending(piece, fall)
        level = self._level[piece.start : piece.end]
        at_start = edge_uncertainty(level, piece.peak, self._masking(piece.start, piece.floor_before))
        at_end = edge_uncertainty(level[::-1], piece.peak, self._masking(piece.end, piece.floor_after))
        if ending == "cut" and level[-10:].mean() > piece.floor_after * SPEECH_OVER_FLOOR:
            at_end = edge_uncertainty(level[::-1], piece.peak, 0)  # nothing lies under the noise after a cut
        at_start += self._lost_near(piece.start - _ONE_PACKET)
        at_end += self._lost_near(piece.end)
        if ending != "cut":
            at_end = max(at_end, piece.doubtful_tail)
        end, hidden = piece.end, hidden_by_noise(piece.peak, piece.floor_after)
        if ending == "natural" and fall.drop_db < _DIES_AWAY_DB:
            end = min(end + min(hidden, _PAUSE * 3 // 4), len(self._power))
        tail = end - piece.end
        if ending in ("cut", "abrupt") and self._is_opus:  # what rings on is the codec
            end += min(0, fall.edge_ms)
        start, end, at_start, at_end = (blocks * self._size for blocks in (piece.start, end, at_start, at_end))
        return Phrase(start, end, ending, at_start, at_end, tail * self._size, hidden > 0)

    def _lost_near(self, edge: int) -> Samples:
        return int(np.count_nonzero(self._is_lost[max(0, edge - 5) : edge + _PAUSE // 2]))

    def _pieces(self) -> list[_SpeechRegion]:
        pieces = []
        for region in self._regions:
            peak = float(self._level[region.start : region.end].max())
            sides = (region.start - _FLOOR_REACH, region.start), (region.end, region.end + _FLOOR_REACH)
            before, after = (self._floor(*side) for side in sides)
            if peak < min(before, after) * SPEECH_OVER_FLOOR:
                continue
            if min(self._floor(*side, percentile=_SWELLS) for side in sides) > peak / _NOISY:
                clear = max(min(before, after) * _CLEAR, self._loudest_background(region))
                clear = min(clear, self._loudest_syllable(region) / 4)
                for span in speech_in_noise(self._power, self._narrowband, region, clear):
                    end = self._last_of_soft_speech(span.end)
                    doubtful_tail = end - self._last_of_sure_speech(span)
                    pieces.append(_SpeechRegion(span.start, end, peak, before, after, doubtful_tail))
                continue
            # Each side has its own floor, since music may stop just before the speech, or start just after it.
            inside = self._sounds_of(region, edge_threshold(peak, min(before, after)))
            if not inside:
                continue
            start = next((sound.start for sound in self._sounds_of(region, edge_threshold(peak, before))), region.start)
            end = next((s.end for s in reversed(self._sounds_of(region, edge_threshold(peak, after)))), region.end)
            spans = [Span(max(sound.start, start), min(sound.end, end)) for sound in inside]
            spans += self._last_fragment(end, peak, after)
            pieces += [_SpeechRegion(*span, peak, before, after) for span in spans if span.length > 0]
        return pieces

    def _last_of_soft_speech(self, end: int) -> int:
        """An agent that ducks may speak on at the level of the noise, where only Silero can follow it."""
        first = end // silero.WINDOW_MS
        unsure = np.flatnonzero(self._probability[first:] < _STILL_A_VOICE)
        voice_end = (first + int(unsure[0])) * silero.WINDOW_MS - _LETS_GO if len(unsure) else end
        return voice_end if voice_end > end + _SURELY_LONGER else end

    def _last_of_sure_speech(self, span: Span) -> int:
        first = span.start // silero.WINDOW_MS
        sure = np.flatnonzero(self._probability[first : span.end // silero.WINDOW_MS + 1] >= _STILL_A_VOICE)
        return min(span.end, (first + int(sure[-1]) + 1) * silero.WINDOW_MS) if len(sure) else span.end

    def _loudest_background(self, region: Span) -> float:
        nearby = slice(max(0, region.start - 5 * _FLOOR_REACH), region.end + 5 * _FLOOR_REACH)
        background = self._syllables[nearby][self._is_background[nearby]]
        return float(np.percentile(background, 99)) if len(background) else 0.0

    def _floor(self, start: int, end: int, percentile: int = 70) -> float:
        nearby = slice(max(0, start), end)
        background = self._level[nearby][self._is_background[nearby]]
        if len(background) < 300 and percentile == _SWELLS and np.count_nonzero(self._is_background) >= 300:
            background = self._level[self._is_background]  # between two phrases, the rest of the call has to tell
        floor = float(np.percentile(background, percentile)) if len(background) >= 300 else self._usual_floor
        return max(floor, SILENT_POWER)

    def _sounds_of(self, region: Span, threshold: float) -> list[Span]:
        found = self._sounds(max(0, region.start - _SEARCH), region.end + _SEARCH, threshold)
        return [sound for sound in found if sound.end > region.start and sound.start < region.end]

    def _sounds(self, start: int, end: int, threshold: float) -> list[Span]:
        return [sound.shifted(start) for sound in sounds(self._power[start:end], self._level[start:end], threshold)]

    def _last_fragment(self, end: int, peak: float, floor: float) -> list[Span]:
        """Silero can drop a word that is cut just after a pause. On a quiet line, its level gives it away."""
        if floor > peak / power_ratio(40):
            return []
        later = self._sounds(end + 20, end + _FRAGMENT_REACH + _LONGEST_FRAGMENT, edge_threshold(peak, floor))
        if not later or later[0].start > end + _FRAGMENT_REACH or later[0].length > _LONGEST_FRAGMENT:
            return []
        loud_blocks = np.count_nonzero(self._level[later[0].start : later[0].end] > peak / power_ratio(18))
        return later[:1] if loud_blocks >= 40 else []

    def _ending(self, piece: _SpeechRegion, fall: Fall) -> PhraseEnding:
        lost = self._lost_near(piece.end)
        if lost > _ONE_PACKET or self._is_lost[max(0, piece.end - 5) : piece.end + 10].any():
            # One packet is too short to hide a natural ending that starts from full level.
            return "cut" if lost <= _ONE_PACKET and fall.ending == "cut" and fall.final_db > -10 else "lost"
        return fall.ending
