"""Reads a recording a few minutes at a time, so that a long one takes no more memory than a short one."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from simulator.analysis.recordings.call import RecordingOptions, with_words
from simulator.analysis.recordings.channels import Channels, check_one_side, check_pair, check_stereo, decoded_call
from simulator.analysis.recordings.sides import Side, find_agent
from simulator.audio.disk_signal import DiskSignal
from simulator.audio.dsp.dtmf import Press, find_presses
from simulator.audio.dsp.echo_removal import remove_echo
from simulator.audio.dsp.tones import find_tones, without_tones
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.audio.vad.offline import find_phrases
from simulator.replays.caller_steps import bursts_in, caller_steps
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.warnings import without_transcripts
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import named_option, worded
from simulator.speech.failures import ModelFailed
from simulator.speech.recognition import transcribe

_WINDOW_S, _CONTEXT_S = 90, 15
_LONG_MINUTES = 20


@dataclass
class _RecordedTrack:
    cleaned: DiskSignal
    phrases: list[Phrase] = field(default_factory=list)
    presses: list[Press] = field(default_factory=list)
    bursts: list[Span] = field(default_factory=list)
    has_echo: bool = False


def _advice() -> str:
    agent, transcript = named_option("--agent"), named_option("--transcript")
    export = "Export each side on its own channel"
    return worded(f"{export} or in its own file ({agent}), or say who spoke when with {transcript}.", page=f"{export}.")


def spooled(path: Path, options: ReplayOptions, scratch: Path, rate: int | None = None) -> tuple[list[DiskSignal], int]:
    """Decodes each channel to disk, from --start to --end. Returns them with their sample rate."""
    spools: list[DiskSignal] = []
    position = 0
    for piece, own_rate in decoded_call(path, rate):
        if len(piece) > 2:
            raise InputError(Problem(f"has {len(piece)} channels, and a call has two. {_advice()}", str(path)))
        spools, span = spools or [DiskSignal(scratch) for _ in piece], options.span(own_rate, sys.maxsize)
        for spool, row in zip(spools, piece, strict=True):
            spool.append(row[max(0, span.start - position) : max(0, span.end - position)])
        if (position := position + piece.shape[1]) >= span.end:
            break
    if not len(spools[0]):
        message = f"is {position / own_rate:.1f} s long, so nothing lies after {named_option('--start')}"
        raise InputError(Problem(message, str(path)))
    return spools, own_rate


def mixed_down(channels: Sequence[DiskSignal], scratch: Path, rate: int) -> DiskSignal:
    if len(channels) == 1:
        return channels[0]
    mix, rows = DiskSignal(scratch), [channel.as_signal() for channel in channels]
    for start in range(0, len(rows[0]), rate * _WINDOW_S):
        mix.append(np.mean([row[start : start + rate * _WINDOW_S] for row in rows], axis=0))
    return mix


def read_sides(path: Path, agent_file: Path | None, options: ReplayOptions, scratch: Path) -> Channels:
    """Given two files, it puts the caller's on the left."""
    channels, rate = spooled(path, options, scratch)
    rows = [channel.as_signal() for channel in channels]
    if agent_file is None:
        check_stereo(rows, path, _advice())
        return Channels(rows[0], rows[1], rate)
    check_one_side(rows, path)
    caller = mixed_down(channels, scratch, rate)
    channels, _ = spooled(agent_file, options, scratch, rate)
    check_one_side([channel.as_signal() for channel in channels], agent_file)
    agent = mixed_down(channels, scratch, rate)
    caller.pad_to(len(agent))
    agent.pad_to(len(caller))
    check_pair(caller.as_signal(), agent.as_signal(), path, agent_file)
    return Channels(caller.as_signal(), agent.as_signal(), rate)


def listen(channels: Channels, source: str, options: ReplayOptions, scratch: Path) -> Original:
    left, right, rate = channels
    tracks = [_track(left, right, rate, scratch), _track(right, left, rate, scratch)]
    sides = [Side(track.cleaned.as_signal(), rate, track.phrases) for track in tracks]
    language, warnings = options.language, []
    needs_words = options.rules or options.revoice
    how = RecordingOptions(source, options.agent_channel, language, options.transcribe, needs_words, options.recogniser)
    # In a long call, the overlaps alone would keep Whisper busy for minutes, and Whisper takes most of the memory.
    skips_words = not (options.transcribe or needs_words) and len(left) > _LONG_MINUTES * 60 * rate
    if skips_words:
        warnings = [f"{without_transcripts()} and over {_LONG_MINUTES} minutes, short sounds are told apart by length."]
    try:
        sides = sides if skips_words else with_words(sides, how)
    except (InputError, ModelFailed) as error:
        if needs_words or options.language or options.recogniser:
            raise InputError(str(error)) from None
        warnings.append(f"There are no transcripts, so short sounds are told apart by length alone: {error}")
    found = None if options.agent_channel else find_agent(sides[0], sides[1], source)
    at = int((found.channel if found else options.agent_channel) == "right")
    caller, track = sides[1 - at], tracks[1 - at]
    language = caller.language or language
    agent = SpeechTimeline(rate, sides[at].phrases, language)
    if (options.transcribe or needs_words) and not options.recogniser and not warnings:
        caller = _with_lost_words(caller, language)
    # A span may begin in the middle of a word.
    phrases = [phrase for phrase in caller.phrases if phrase.start > 0 or not options.start_ms]
    return Original(
        "sides",
        len(left),
        caller_steps(replace(caller, phrases=phrases), track.presses, track.bursts, agent, len(left)),
        SpeechTimeline(rate, phrases),
        agent,
        language,
        caller.audio,
        None if skips_words else sides[at].audio,
        track.has_echo,
        found,
        tuple(warnings),
    )


def _with_lost_words(side: Side, language: str | None) -> Side:
    """Transcribes empty phrases again, with their neighbours: Whisper often gives a lone word to the next phrase."""
    phrases = list(side.phrases)
    lost = [at for at, phrase in enumerate(phrases) if phrase.text == "" and phrase.length > side.rate // 4]
    near_one = {near for at in lost for near in (at - 1, at, at + 1)}
    for at in near_one & set(range(len(phrases))):
        (phrases[at],) = transcribe(side.audio, side.rate, [phrases[at]], language)
    return replace(side, phrases=phrases)


def phrases_in(signal: Signal, rate: int) -> list[Phrase]:
    found: list[Phrase] = []
    for window, core in _windows(len(signal), rate):
        audio = signal[window.start : window.end]
        _add_phrases(found, find_phrases(without_tones(audio, rate, find_tones(audio, rate)), rate), window, core)
    return found


def _windows(length: int, rate: int) -> Iterator[tuple[Span, Span]]:
    """Yields each window, and the core of it whose results are kept. The rest is context."""
    for start in range(0, length, _WINDOW_S * rate):
        core = Span(start, min(length, start + _WINDOW_S * rate))
        yield Span(max(0, start - _CONTEXT_S * rate), min(length, core.end + _CONTEXT_S * rate)), core


def _add_phrases(found: list[Phrase], phrases: Sequence[Phrase], window: Span, core: Span) -> None:
    for phrase in phrases:
        phrase = replace(phrase, start=phrase.start + window.start, end=phrase.end + window.start)
        if found and phrase.start < found[-1].end:  # the last window saw it too, and perhaps not its end
            found[-1] = replace(phrase, start=found[-1].start) if phrase.end > found[-1].end else found[-1]
        elif phrase.start < core.end and phrase.end > core.start:
            found.append(phrase)


def _track(own: Signal, other: Signal, rate: int, scratch: Path) -> _RecordedTrack:
    track = _RecordedTrack(DiskSignal(scratch))
    for window, core in _windows(len(own), rate):
        audio, echo = remove_echo(own[window.start : window.end], other[window.start : window.end], rate)
        phrases = find_phrases(without_tones(audio, rate, find_tones(audio, rate)), rate, (), echo)
        inside = core.shifted(-window.start)
        track.cleaned.append(audio[inside.start : inside.end])
        track.has_echo |= echo is not None
        _add_phrases(track.phrases, phrases, window, core)
        presses = (press for press in find_presses(audio, rate) if inside.start <= press.span.start < inside.end)
        track.presses += [Press(key, span.shifted(window.start)) for key, span in presses]
        bursts = (span for span in bursts_in(audio, rate, phrases, echo) if inside.start <= span.start < inside.end)
        track.bursts += [span.shifted(window.start) for span in bursts]
    return track
