"""Writes the caller's lines and background as files, at the levels that they had."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from simulator.audio.codecs.files import write_mono
from simulator.audio.dsp.levels import active_level_db, audible_spans, decibels, level_db, power_ratio
from simulator.audio.samples import Signal, Span, samples_in
from simulator.replays.original import Original
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB
from simulator.tape.tape import PlayedStep

CLIPS_FOLDER = "clips"

_PIECE_MS, _CLEAR_OF_SPEECH_MS, _CROSSFADE_MS = 500, 250, 40
_LONGEST_BED_S = 30
_SILENT_DB = -75
_LOUDEST_PIECE_DB = 8  # over the median. A loop would repeat a bang.
_BLOCK_S = 60


class Clips:
    def __init__(self, original: Original, folder: Path) -> None:
        self.spans: dict[PlayedStep, Span] = {}  # where each step's clip was cut from
        self._original = original
        self._folder = folder
        self._line_levels: list[tuple[float, int]] = []

    def line(self, piece: PlayedStep) -> str | None:
        """Writes the step's clip, and returns its path. None if the caller's voice is mixed with the agent's."""
        original, span = self._original, piece.line
        if original.caller_audio is None or piece.action.is_keys:
            return None
        overlaps = (span.overlap(phrase.span) for phrase in original.agent.phrases)
        if original.evidence == "mix" and max(overlaps, default=0) > original.rate // 10:
            return None
        clip = original.caller_audio[span.start : span.end].copy()
        for pause in piece.action.pauses:  # the background plays through them, and silence marks them as pauses
            clip[pause.start : pause.end] = 0
        audible = audible_spans(clip, original.rate, 0)
        if sum(part.length for part in audible) < samples_in(30, original.rate):
            return None
        # A call plays a clip from its first audible sample, so that is where its step begins.
        clip = clip[audible[0].start : audible[-1].end]
        self.spans[piece] = Span(audible[0].start, audible[-1].end).shifted(span.start)
        if piece.action.takes_turn:
            self._line_levels.append((power_ratio(active_level_db(clip, original.rate)), len(clip)))
        return self._write(f"{piece.action.step + 1:03}-{piece.action.verb}", [clip])

    def background(self) -> dict[str, object] | None:
        """The `noise:` setting, with a bed made of stretches that hold neither side's voice."""
        original, audio = self._original, self._original.caller_audio
        if audio is None:
            return None
        busy = [*(played.line for played in original.steps), *(phrase.span for phrase in original.caller.phrases)]
        if original.has_echo or original.evidence == "mix":
            busy += [Span(phrase.start, phrase.end + original.rate // 2) for phrase in original.agent.phrases]
        quiet = list(_pieces_between(busy, original.length, original.rate))
        most = _LONGEST_BED_S * 1000 // _PIECE_MS
        pieces = [audio[start:end] for start, end in quiet[:: max(1, len(quiet) // (2 * most))]]
        usual_db = float(np.median([level_db(piece) for piece in pieces] or [_SILENT_DB]))
        pieces = [piece for piece in pieces if level_db(piece) < usual_db + _LOUDEST_PIECE_DB][:most]
        if usual_db <= _SILENT_DB or len(pieces) < 2:
            return None
        bed = _crossfaded(pieces, samples_in(_CROSSFADE_MS, original.rate))
        return self._noise(self._write("background", [bed]), level_db(bed))

    def rest_of_the_track(self, played: Sequence[PlayedStep]) -> dict[str, object] | None:
        """The `noise:` setting for the original clock: the caller's whole track, less the lines."""
        original, energy = self._original, 0.0
        if original.evidence != "sides":
            return self.background()

        def blocks() -> Iterator[Signal]:
            nonlocal energy
            assert original.caller_audio is not None
            for start in range(0, original.length, _BLOCK_S * original.rate):
                block = original.caller_audio[start : start + _BLOCK_S * original.rate].copy()
                for part in (part.shifted(-start) for piece in played for part in self._spoken_parts(piece)):
                    block[max(0, part.start) : max(0, part.end)] = 0
                energy += float(np.dot(block, block))
                yield block
            yield np.zeros(original.rate // 4, np.float32)  # a bed's end is folded into its start

        path = self._write("background", blocks())
        if (bed_db := decibels(energy / original.length)) > _SILENT_DB:
            return self._noise(path, bed_db)
        (self._folder / path).unlink()
        return None

    def _spoken_parts(self, piece: PlayedStep) -> list[Span]:
        span = piece.line
        return self.spans.get(piece, span).without(pause.shifted(span.start) for pause in piece.action.pauses)

    def _noise(self, path: str, bed_db: float) -> dict[str, object]:
        powers, lengths = zip(*self._line_levels or [(power_ratio(SPEECH_LEVEL_DB), 1)], strict=True)
        speech_db = decibels(float(np.average(powers, weights=lengths)))
        return {"bed": path, "snr_db": round(float(np.clip(speech_db - bed_db, -20, 80)), 1)}

    def _write(self, name: str, pieces: Iterable[Signal]) -> str:
        (self._folder / CLIPS_FOLDER).mkdir(exist_ok=True)
        write_mono(self._folder / CLIPS_FOLDER / f"{name}.wav", pieces, self._original.rate)
        return f"{CLIPS_FOLDER}/{name}.wav"


def _pieces_between(busy: list[Span], length: int, rate: int) -> Iterator[Span]:
    size, margin, free_from = samples_in(_PIECE_MS, rate), samples_in(_CLEAR_OF_SPEECH_MS, rate), 0
    for span in [*sorted(busy), Span(length + margin, length)]:
        yield from (Span(start, start + size) for start in range(free_from, span.start - margin - size + 1, size))
        free_from = max(free_from, span.end + margin)


def _crossfaded(pieces: Sequence[Signal], overlap: int) -> Signal:
    angle = np.linspace(0, np.pi / 2, overlap, dtype=np.float32)
    joined = pieces[0]
    for piece in pieces[1:]:
        seam = joined[-overlap:] * np.cos(angle) + piece[:overlap] * np.sin(angle)
        joined = np.concatenate([joined[:-overlap], seam, piece[overlap:]])
    return joined
