"""Places a transcript's turns in time: by its own times, by the audio of a mix, or by the number of their words."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, samples_in
from simulator.audio.timeline import SpeechTimeline
from simulator.languages.punctuation import ends_in_a_question_mark
from simulator.replays.caller_steps import in_order, lines_of
from simulator.replays.listening import phrases_in
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.transcripts import TranscriptEntry
from simulator.scoring.vocabulary import is_murmur
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import named_option

_RATE = 8000
_MS_PER_WORD, _GAP_MS = 350, 800
_SNAP_MS = 300


def from_transcript(entries: Sequence[TranscriptEntry], source: str, options: ReplayOptions) -> Original:
    is_timed = all(entry.start_ms is not None for entry in entries)
    if not is_timed and (options.start_ms or options.end_ms or options.original_clock):
        start, end, clock = map(named_option, ("--start", "--end", "--original-clock"))
        raise InputError(Problem(f"has no times, which {start}, {end} and {clock} need", source))
    timed = entries if is_timed else list(_with_likely_times(entries, options.language))
    caller, agent = _timelines(timed, _RATE, options)
    length = max((phrase.end for phrase in caller.phrases + agent.phrases), default=0) + _RATE
    steps = in_order(lines_of(caller.phrases, agent, length), agent, length)
    return Original("times" if is_timed else "words", length, steps, caller, agent, options.language)


def from_mix(
    entries: Sequence[TranscriptEntry], mix: Signal, rate: int, source: str, options: ReplayOptions
) -> Original:
    if any(entry.start_ms is None for entry in entries):
        advice = "Give it in place of the recording, for a persona to say."
        raise InputError(Problem(f"lacks times, which tell the two apart in a mix. {advice}", source))
    heard = phrases_in(mix, rate)
    caller, agent = (_snapped(side, heard) for side in _timelines(entries, rate, options))
    if late := next((phrase for phrase in caller.phrases if phrase.start >= len(mix)), None):
        message = f"has a turn at {late.start / rate:.1f} s, and the recording is {len(mix) / rate:.1f} s long"
        raise InputError(Problem(message, source))
    steps = in_order(lines_of(caller.phrases, agent, len(mix)), agent, len(mix))
    return Original("mix", len(mix), steps, caller, agent, options.language, mix)


def _timelines(entries: Sequence[TranscriptEntry], rate: int, options: ReplayOptions) -> list[SpeechTimeline]:
    """The caller's, and then the agent's."""
    span = options.span(rate, sys.maxsize)
    sides: tuple[list[Phrase], list[Phrase]] = ([], [])
    for entry in sorted(entries, key=lambda entry: entry.start_ms or 0):
        start, end = (samples_in(moment or 0, rate) - span.start for moment in (entry.start_ms, entry.end_ms))
        side = sides[entry.is_agent]
        if start < span.length and (end > 0 if entry.is_agent else start >= 0):
            start = max(start, side[-1].end if side else 0)
            side.append(Phrase(start, max(start + rate // 10, min(end, span.length)), text=entry.text))
    return [SpeechTimeline(rate, phrases, options.language) for phrases in sides]


def _with_likely_times(entries: Sequence[TranscriptEntry], language: str | None) -> Iterator[TranscriptEntry]:
    """Makes up times. Turns alternate, but a backchannel or a line after a broken-off turn overlaps the agent."""
    now = 0.0
    for at, entry in enumerate(entries):
        agent_text = entries[at - 1].text if at and entries[at - 1].is_agent else ""
        length = _MS_PER_WORD * len(entry.text.split())
        is_over_the_agent = not entry.is_agent and len(agent_text.split()) > 3
        agent_goes_on = at + 1 < len(entries) and entries[at + 1].is_agent
        if (
            is_over_the_agent
            and agent_goes_on
            and is_murmur(entry.text, language)
            and not ends_in_a_question_mark(agent_text)
        ):
            yield entry._replace(start_ms=now - 2 * _MS_PER_WORD, end_ms=now - _MS_PER_WORD)
            now -= _GAP_MS
            continue
        breaks_in = is_over_the_agent and agent_text.endswith(("-", "\u2014", "\u2013"))
        start = now - _MS_PER_WORD if breaks_in else now + _GAP_MS
        yield entry._replace(start_ms=start, end_ms=(now := start + length))


def _snapped(side: SpeechTimeline, heard: Sequence[Phrase]) -> SpeechTimeline:
    """A transcript's times are rough, so each edge moves to one in the audio, if that is near."""

    def nearest(moment: int, edges: Iterator[int]) -> int:
        edge = min(edges, key=lambda edge: abs(edge - moment), default=moment)
        return edge if abs(edge - moment) <= side.samples(_SNAP_MS) else moment

    phrases = []
    for phrase in side.phrases:
        start = nearest(phrase.start, (each.start for each in heard))
        end = nearest(phrase.end, (each.end for each in heard))
        phrases.append(replace(phrase, start=start, end=end) if end - start > side.rate // 10 else phrase)
    return replace(side, phrases=phrases)
