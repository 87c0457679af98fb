"""Tells what kind of thing a source is, and reads it."""

import asyncio
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from simulator.analysis.recordings.channels import Channels, are_one_mix
from simulator.analysis.recordings.sides import ChannelName
from simulator.audio.samples import Span, samples_in
from simulator.replays import transcripts
from simulator.replays.alignment import from_mix, from_transcript
from simulator.replays.caller_steps import as_say, in_order
from simulator.replays.listening import listen, mixed_down, read_sides, spooled
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.platforms import Fetched, fetch, is_remote
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import named_option, worded
from simulator.spec.scenario.steps import MAY_BE_IN_SILENCE
from simulator.spec.urls import without_secrets
from simulator.tape.actions import CueAction, DistractAction, InterruptAction
from simulator.tape.tape import RECORDING_FILE, TAPE_FILE, PlayedStep, Tape

_AUDIO_SUFFIXES = (".wav", ".mp3", ".ogg", ".opus", ".flac", ".m4a", ".mp4", ".aac", ".webm", ".aiff", ".au")
_ONE_SIDE = re.compile(r"(?i)(.*)[-_.](caller|agent)")


@dataclass(frozen=True)
class Source:
    recording: str
    agent: str | None = None
    transcript: str | None = None

    @property
    def name(self) -> str:
        path = Path(urlsplit(self.recording).path if is_remote(self.recording) else self.recording).absolute()
        one_side = _ONE_SIDE.fullmatch(path.stem)
        return path.name if path.is_dir() else one_side[1] if one_side and self.agent else path.stem

    @property
    def shown(self) -> str:
        return without_secrets(self.recording) if is_remote(self.recording) else self.recording


@dataclass(frozen=True)
class ListedCall(Source):
    """One call of a transcript file that holds several."""

    number: int = 1

    @property
    def name(self) -> str:
        return f"{super().name}-{self.number}"


def calls_in(path: Path) -> list[Source] | None:
    """The calls in a folder, or in a transcript file that holds several. None if the path is a single call."""
    if path.suffix.lower() in transcripts.SUFFIXES and path.is_file():
        count = transcripts.count_calls(path)
        return [ListedCall(str(path), number=number) for number in range(1, count + 1)] if count > 1 else None
    return _calls_in_folder(path) if path.is_dir() and not (path / TAPE_FILE).exists() else None


def _calls_in_folder(folder: Path) -> list[Source]:
    """X-caller goes with X-agent, and a recording with a transcript of its name."""
    found = [Source(str(tape.parent)) for tape in sorted(folder.glob(f"calls/*/{TAPE_FILE}"))]
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in _AUDIO_SUFFIXES and file.name[0] != ".")
    sides = {(one[1], one[2].lower()): file for file in files if (one := _ONE_SIDE.fullmatch(file.stem))}
    for file in files:
        one = _ONE_SIDE.fullmatch(file.stem)
        if not (one and (one[1], "caller") in sides and (one[1], "agent") in sides):
            beside = (str(each) for suffix in transcripts.SUFFIXES if (each := file.with_suffix(suffix)).exists())
            found.append(Source(str(file), transcript=next(beside, None)))
        elif one[2].lower() == "caller":
            found.append(Source(str(file), str(sides[one[1], "agent"])))
    if not found:
        message = f"holds no saved call, and no {', '.join(_AUDIO_SUFFIXES)} file. It is not searched further down."
        raise InputError(Problem(message, str(folder)))
    return found


def read_original(source: Source, options: ReplayOptions, scratch: Path) -> Original:
    try:
        original = _read(source, options, scratch)
    except InputError as error:  # name a download by its source, and not by its temporary file
        shown = (replace(p, where=source.shown) if p.where.startswith(str(scratch)) else p for p in error.problems)
        raise InputError(*shown) from None
    if all(isinstance(played.action, DistractAction) for played in original.steps):
        check = worded(f" Check {named_option('--agent-channel')}.", page=" Check which channel is the agent's.")
        advice = check if original.evidence == "sides" and not source.agent else ""
        where = " in that span" if options.start_ms or options.end_ms else ""
        message = f"the caller says nothing{where}, so there is nothing to replay.{advice}"
        raise InputError(Problem(message, source.shown))
    return original


def _read(source: Source, options: ReplayOptions, scratch: Path) -> Original:
    path = Path(source.recording)
    if not is_remote(source.recording) and (path.is_dir() or path.suffix.lower() in transcripts.SUFFIXES):
        if source.agent or source.transcript or options.agent_channel:
            agent, channel, transcript = map(named_option, ("--agent", "--agent-channel", "--transcript"))
            message = f"says who spoke, so it takes no {agent}, {channel} or {transcript}"
            raise InputError(Problem(message, source.shown))
        if path.is_dir():
            return _saved_call(path, options, scratch)
        number = source.number if isinstance(source, ListedCall) else None
        return from_transcript(transcripts.read_entries(path, number), source.shown, options)
    found = _fetched(source.recording, scratch, "recording")
    if source.transcript and not source.agent:
        channels, rate = spooled(found.recording, options, scratch)
        if len(channels) != 2 or are_one_mix(channels[0].as_signal(), channels[1].as_signal()):
            mix, entries = mixed_down(channels, scratch, rate), transcripts.read_entries(Path(source.transcript))
            return from_mix(entries, mix.as_signal(), rate, source.transcript, options)
    agent_file = _fetched(source.agent, scratch, "agent").recording if source.agent else found.agent_file
    sides = read_sides(found.recording, agent_file, options, scratch)
    turns: Sequence[transcripts.TranscriptEntry] = found.turns
    with suppress(InputError):  # here it only tells the channels apart, and a file beside the recording may be none
        turns = transcripts.read_entries(Path(source.transcript)) if source.transcript else turns
    known = options.agent_channel or found.agent_channel or _channel_of(turns, sides, options.start_ms)
    return listen(sides, source.shown, replace(options, agent_channel="right" if agent_file else known), scratch)


def _fetched(source: str, scratch: Path, name: str) -> Fetched:
    if not is_remote(source):
        return Fetched(Path(source))
    with ThreadPoolExecutor(1) as thread:  # this thread may already be running an event loop
        return thread.submit(asyncio.run, fetch(source, scratch, name)).result()


def _channel_of(turns: Sequence[transcripts.TranscriptEntry], sides: Channels, from_ms: float) -> ChannelName | None:
    """The agent's channel is the louder one in the agent's turns, and the quieter one in the caller's."""
    left, right, rate = sides
    lead: dict[bool, list[bool]] = {True: [], False: []}
    for turn in (turn for turn in turns if turn.start_ms is not None and turn.start_ms >= from_ms):
        span = slice(*(samples_in((moment or 0) - from_ms, rate) for moment in (turn.start_ms, turn.end_ms)))
        if len(left[span]):
            lead[turn.is_agent].append(bool(np.abs(right[span]).sum() > np.abs(left[span]).sum()) == turn.is_agent)
    if not all(lead.values()):
        return None
    shares = [np.mean(each) for each in lead.values()]
    return "right" if min(shares) > 0.6 else "left" if max(shares) < 0.4 else None


def _saved_call(folder: Path, options: ReplayOptions, scratch: Path) -> Original:
    """Reads one of our own call folders. Its tape says what the caller did, so that is not guessed from the audio."""
    try:
        tape = Tape.load(folder)
    except (OSError, ValueError):
        raise InputError(Problem("is damaged, or from a newer ringtest", str(folder / TAPE_FILE))) from None
    if tape.is_masked:
        message = "had a secret taken out, which a replay could not say. Run its scenario again."
        raise InputError(Problem(message, str(folder)))
    how = replace(options, agent_channel="right", language=options.language or tape.language)
    original = listen(read_sides(folder / RECORDING_FILE, None, options, scratch), str(folder), how, scratch)
    if not tape.is_simulated:
        return original
    rate = original.rate
    steps, start = [], samples_in(options.start_ms, rate)
    for played in tape.spoken:
        span, action = Span(*(edge * rate // tape.rate - start for edge in played.line)), played.action
        if isinstance(action, InterruptAction) and action.anchor in MAY_BE_IN_SILENCE:
            action = as_say(action)
        kept = type(action)(
            0,
            "" if isinstance(action, DistractAction) and " " not in action.text else action.text,
            span.length,
            pauses=tuple(Span(*(edge * rate // tape.rate for edge in pause)) for pause in action.pauses),
            timeout=action.timeout * rate // tape.rate,
            expects_reply=action.expects_reply,
            is_keys=action.is_keys,
        )
        if isinstance(kept, CueAction) and isinstance(action, CueAction):
            kept = replace(kept, window=action.window * rate // tape.rate)
        steps += [PlayedStep(kept, span.start, span)] if span.start >= 0 and span.end <= original.length else []
    return replace(original, steps=in_order(steps, original.agent, original.length, keeps_timeouts=True))
