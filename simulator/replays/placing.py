"""Places a transcript's turns in time: by its own times, by the audio of a mix, or by the number of their words."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, samples_in
from simulator.audio.timeline import SpeechTimeline
from simulator.replays.listening import phrases_in
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.pieces import in_order, lines_of
from simulator.replays.transcripts import TranscriptEntry
from simulator.scoring.vocabulary import is_murmur
from simulator.spec.errors import InputError, Problem

_RATE = 8000
_MS_PER_WORD, _GAP_MS = 350, 800
_SNAP_MS = 300


def from_transcript(entries: Sequence[TranscriptEntry], source: str, options: ReplayOptions) -> Original:
    is_timed = all(entry.start_ms is not None for entry in entries)
    if not is_timed and (options.start_ms or options.end_ms or options.original_clock):
        raise InputError(Problem("has no times, which --start, --end and --original-clock need", source))
    caller, agent = _floors(
        entries if is_timed else list(_with_likely_times(entries, options.language)), _RATE, options
    )
    length = max((phrase.end for phrase in caller.phrases + agent.phrases), default=0) + _RATE
    steps = in_order(lines_of(caller.phrases, agent, length), agent, length)
    return Original("times" if is_timed else "words", length, steps, caller, agent, options.language)


def from_mix(
    entries: Sequence[TranscriptEntry], mix: Signal, rate: int, source: str, options: ReplayOptions
) -> Original:
    if any(entry.start_ms is None for entry in entries):
        message = (
            "lacks times, which tell the two apart in a mix. Give it in place of the recording, for a persona to say."
        )
        raise InputError(Problem(message, source))
    heard = phrases_in(mix, rate)
    caller, agent = (
        replace(side, phrases=[_snapped(p, heard, rate) for p in side.phrases])
        for side in _floors(entries, rate, options)
    )
    if late := next((phrase for phrase in caller.phrases if phrase.start >= len(mix)), None):
        message = f"has a turn at {late.start / rate:.1f} s, and the recording is {len(mix) / rate:.1f} s long"
        raise InputError(Problem(message, source))
    steps = in_order(lines_of(caller.phrases, agent, len(mix)), agent, len(mix))
    return Original("mix", len(mix), steps, caller, agent, options.language, mix)


def _floors(
    entries: Sequence[TranscriptEntry], rate: int, options: ReplayOptions
) -> tuple[SpeechTimeline, SpeechTimeline]:
    span = options.span(rate, sys.maxsize)
    sides: tuple[list[Phrase], list[Phrase]] = ([], [])
    for entry in sorted(entries, key=lambda entry: entry.start_ms or 0):
        start, end = (samples_in(moment or 0, rate) - span.start for moment in (entry.start_ms, entry.end_ms))
        side = sides[entry.is_agent]
        if start < span.length and (end > 0 if entry.is_agent else start >= 0):
            start = max(start, side[-1].end if side else 0)
            side.append(Phrase(start, max(start + rate // 10, min(end, span.length)), text=entry.text))
    return SpeechTimeline(rate, sides[0], options.language), SpeechTimeline(rate, sides[1], options.language)


def _with_likely_times(entries: Sequence[TranscriptEntry], language: str | None) -> Iterator[TranscriptEntry]:
    """Each waits its turn, but for a murmur between two parts of the agent's, and a line after one that broke off."""
    now = 0.0
    for at, entry in enumerate(entries):
        before, after = entries[at - 1] if at else None, entries[at + 1] if at + 1 < len(entries) else None
        length = _MS_PER_WORD * len(entry.text.split())
        is_over_the_agent = bool(before and before.is_agent and not entry.is_agent and len(before.text.split()) > 3)
        if (
            is_over_the_agent
            and before
            and after
            and after.is_agent
            and is_murmur(entry.text, language)
            and before.text[-1] != "?"
        ):
            yield entry._replace(start_ms=now - 2 * _MS_PER_WORD, end_ms=now - _MS_PER_WORD)
            now -= _GAP_MS
            continue
        breaks_in = is_over_the_agent and before and before.text.endswith(("-", "\u2014", "\u2013"))
        start = now - _MS_PER_WORD if breaks_in else now + _GAP_MS
        yield entry._replace(start_ms=start, end_ms=(now := start + length))


def _snapped(phrase: Phrase, heard: Sequence[Phrase], rate: int) -> Phrase:
    """A transcript's times are rough, so each edge moves to one in the audio, if that is near."""

    def nearest(moment: int, edges: Iterator[int]) -> int:
        edge = min(edges, key=lambda edge: abs(edge - moment), default=moment)
        return edge if abs(edge - moment) <= samples_in(_SNAP_MS, rate) else moment

    start, end = (
        nearest(phrase.start, (each.start for each in heard)),
        nearest(phrase.end, (each.end for each in heard)),
    )
    return replace(phrase, start=start, end=end) if end - start > rate // 10 else phrase
