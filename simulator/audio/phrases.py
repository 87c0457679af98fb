"""Finds the agent's phrases after the call. Silero picks what is speech, and the level places each edge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.audio import silero
from simulator.audio.edges import SPEECH_OVER_FLOOR, edge_threshold, sounds
from simulator.audio.endings import Decay, PhraseEnding
from simulator.audio.files import resample
from simulator.audio.levels import SILENT_POWER, Power, block_power, block_size, power_ratio, runs_of, smoothed
from simulator.audio.samples import Samples, Signal, Span

# All in blocks of about 1 ms.
_SEARCH = 250  # how far Silero's edges may be from the true ones
_FLOOR_REACH = 2000
_PAUSE = 200  # a shorter silence does not end a phrase, unless the phrase was cut
_SHORTEST_SPEECH = 60
_FRAGMENT_REACH = 1300
_LONGEST_FRAGMENT = 400
_TURN_END = 1000
_ONE_PACKET = 30


@dataclass(frozen=True)
class Phrase:
    start: Samples
    end: Samples
    ending: PhraseEnding


def find_phrases(signal: Signal, rate: int, holes: Sequence[Span] = ()) -> list[Phrase]:
    """`holes` are where audio was lost or late. They never split a phrase, and never look like a cut."""
    size = block_size(rate)
    if len(signal) < silero.WINDOW * size:
        return []
    power = block_power(signal, rate)
    level = smoothed(power)
    regions = _speech_regions(
        resample(signal, rate, silero.RATE), blocks_per_window=silero.WINDOW_MS * rate / 1000 / size
    )
    regions = [Span(region.start, min(region.end, len(power))) for region in regions if region.start < len(power)]
    channel = _Channel(power, level, regions, [Span(hole.start // size, -(-hole.end // size)) for hole in holes])
    return [replace(phrase, start=phrase.start * size, end=phrase.end * size) for phrase in channel.phrases()]


def _speech_regions(narrowband: Signal, blocks_per_window: float) -> list[Span]:
    # Silero is less sure of quiet speech, so a quiet agent is turned up.
    boost = np.clip(0.5 / max(float(np.abs(narrowband).max()), 1e-6), 1, 8)
    probability = silero.speech_probability(narrowband * np.float32(boost))
    return [
        Span(round(run.start * blocks_per_window), round(run.end * blocks_per_window))
        for run in runs_of(probability > silero.STILL_SPEECH, bridge=4)
        if run.length >= 2 and probability[run.start : run.end].max() > silero.SPEECH
    ]


class _Channel:
    """One channel's level, in blocks, with Silero's rough regions."""

    def __init__(self, power: Power, level: Power, regions: list[Span], holes: list[Span]) -> None:
        self._power = power
        self._level = level
        self._regions = regions
        self._is_background = np.ones(len(level), bool)
        for region in regions:
            self._is_background[max(0, region.start - _SEARCH) : region.end + _SEARCH // 2] = False
        self._is_lost = np.zeros(len(level), bool)
        for hole in holes:
            self._is_lost[max(0, hole.start) : hole.end] = True
        self._is_background &= ~self._is_lost
        background = level[self._is_background]
        self._usual_floor = float(np.median(background)) if len(background) >= 100 else SILENT_POWER

    def phrases(self) -> list[Phrase]:
        phrases: list[Phrase] = []
        pieces = sorted(self._pieces(), key=lambda piece: piece[0])
        voice_tails_off = self._voice_tails_off(pieces)
        for span, decay in pieces:
            piece = Phrase(*span, self._ending(span.end, decay, voice_tails_off))
            if phrases and self._continues(phrases[-1], piece):
                if piece.end > phrases[-1].end:
                    phrases[-1] = replace(piece, start=phrases[-1].start)
            else:
                phrases.append(piece)
        return [phrase for phrase in phrases if phrase.end - phrase.start >= _SHORTEST_SPEECH]

    def _continues(self, phrase: Phrase, piece: Phrase) -> bool:
        silence = np.count_nonzero(~self._is_lost[phrase.end : piece.start])
        return bool(silence < (_PAUSE // 2 if phrase.ending == "cut" else _PAUSE))

    def _voice_tails_off(self, pieces: list[tuple[Span, Decay]]) -> bool:
        """Judged by the ends of its turns. Inner pauses tail off even in a trimmed clip."""
        next_starts = [span.start for span, _ in pieces[1:]] + [len(self._power)]
        votes = [
            decay.tails_off
            for (span, decay), next_start in zip(pieces, next_starts, strict=False)
            if next_start - span.end > _TURN_END and decay.ending(voice_tails_off=False) == "natural"
        ]
        # A weak cut of a trimmed voice can tail off by chance, so one vote is not enough.
        return sum(votes) >= 2 and sum(votes) > 0.6 * len(votes)

    def _pieces(self) -> list[tuple[Span, Decay]]:
        pieces = []
        for region in self._regions:
            peak = float(self._level[region.start : region.end].max())
            before = self._floor(region.start - _FLOOR_REACH, region.start)
            after = self._floor(region.end, region.end + _FLOOR_REACH)
            if peak < min(before, after) * SPEECH_OVER_FLOOR:
                continue
            # Each side has its own floor, since music may stop just before the speech, or start just after it.
            inside = self._sounds_of(region, edge_threshold(peak, min(before, after)))
            if not inside:
                continue
            start = next((sound.start for sound in self._sounds_of(region, edge_threshold(peak, before))), region.start)
            end = next((s.end for s in reversed(self._sounds_of(region, edge_threshold(peak, after)))), region.end)
            spans = [Span(max(sound.start, start), min(sound.end, end)) for sound in inside]
            spans += self._last_fragment(end, peak, after)
            pieces += [
                (span, Decay.measure(self._power, self._level, span.end, peak, after))
                for span in spans
                if span.length > 0
            ]
        return pieces

    def _floor(self, start: int, end: int) -> float:
        nearby = slice(max(0, start), end)
        background = self._level[nearby][self._is_background[nearby]]
        return max(float(np.percentile(background, 70)) if len(background) >= 300 else self._usual_floor, SILENT_POWER)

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

    def _ending(self, end: int, decay: Decay, voice_tails_off: bool) -> PhraseEnding:
        if end >= len(self._power) - _PAUSE // 2:
            return "lost"
        lost = np.count_nonzero(self._is_lost[max(0, end - 5) : end + _PAUSE // 2])
        if lost > _ONE_PACKET or self._is_lost[max(0, end - 5) : end + 10].any():
            # One packet is too short to hide a natural ending that starts from full level.
            return "cut" if lost <= _ONE_PACKET and decay.final_db > -10 else "lost"
        return decay.ending(voice_tails_off)
