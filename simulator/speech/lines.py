"""Renders one line, from text or from a file, trimmed so that its first and last samples are its edges."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from simulator.audio.codecs.files import read_mono
from simulator.audio.dsp import dtmf
from simulator.audio.dsp.levels import active_level_db, audible_spans, gain
from simulator.audio.phrase import gaps_between, span_over
from simulator.audio.samples import Signal, Span, samples_in
from simulator.audio.timeline import THINKING_PAUSE_MS
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB, STYLES, Persona
from simulator.spec.scenario.steps import split_at_pauses
from simulator.spec.units import MAX_DURATION_MS
from simulator.speech.cache import cached_clip, file_identity, remembered, stored_clip
from simulator.speech.phones import through
from simulator.speech.voices import PersonaVoice

_SENTENCE_GAP_MS = 180
_LONGEST_BREATH_MS = 280


@dataclass(frozen=True)
class RenderedLine:
    path: str
    signal: Signal
    pauses: tuple[Span, ...] = ()
    overlay: Span | None = None
    file: Span | None = None  # the untrimmed file. These spans all count from the line's first sample.


@dataclass(frozen=True)
class VoicedText:
    """What `voiced_line` will be asked for. An empty text stands for lines that are not known yet."""

    text: str
    persona: Persona
    is_cacheable: bool = True  # not with a secret

    @cached_property
    def key(self) -> object:
        """The same for a line that sounds the same."""
        sound = self.persona.model_dump(exclude={"name", "about", "tags", "noise"})
        return self.text, self.is_cacheable, repr(sound)  # not JSON, since a voice's path need not be UTF-8


def voiced_line(text: str, persona: Persona, rate: int, models: Models | None = None) -> RenderedLine:
    voice = PersonaVoice.of(persona, models or Models())
    level_db = SPEECH_LEVEL_DB + STYLES[persona.style].gain_db + persona.gain_db
    recipe = [voice.identity, voice.pace, voice.semitones, level_db, rate]

    def render(part: str) -> Signal:
        gap = np.zeros(samples_in(_SENTENCE_GAP_MS, rate), np.float32)
        sentences = (_with_short_pauses(trimmed(each, rate, f'"{part}"'), rate) for each in voice.say(part, rate))
        speech = np.concatenate([piece for sentence in sentences for piece in (sentence, gap)][:-1])
        speech *= np.float32(gain(level_db - active_level_db(speech, rate)))
        return speech

    parts, pauses_ms = split_at_pauses(text)
    if sum(pauses_ms) > MAX_DURATION_MS:  # silence takes as much memory as speech
        raise InputError(f'the pauses in "{parts[0][:40]}..." come to over 2 hours, and no call can last that long')
    pieces, pauses = [], []
    for part, pause_ms in zip(parts, [*pauses_ms, 0], strict=True):
        path, speech = cached_clip(["voiced", part, *recipe], partial(render, part))
        if persona.phone != "clear":
            path, speech = stored_clip(through(persona.phone, speech, rate))
        if not pauses_ms:
            return RenderedLine(path, speech)
        pieces += [speech, np.zeros(samples_in(pause_ms, rate), np.float32)]
        end = sum(map(len, pieces))
        pauses.append(Span(end - len(pieces[-1]), end))
    return RenderedLine(*stored_clip(np.concatenate(pieces)), tuple(pauses[:-1]))


def recorded_line(file: str, rate: int) -> RenderedLine:
    recipe = ["file", file_identity(file), rate]
    path, signal = cached_clip(recipe, lambda: trimmed(read_mono(Path(file), rate), rate, file))
    return RenderedLine(path, signal, tuple(gaps_between(audible_spans(signal, rate, THINKING_PAUSE_MS))))


def whole_line(file: str, rate: int) -> RenderedLine:
    """A recorded line, with the span of the untrimmed file around it."""

    def ends() -> str:
        signal = read_mono(Path(file), rate)
        lead = audible_spans(signal, rate, THINKING_PAUSE_MS)[0].start
        return f"{-lead} {len(signal) - lead}"

    clip = recorded_line(file, rate)
    return replace(clip, file=Span(*map(int, remembered(["ends", file_identity(file), rate], ends).split())))


def keyed_line(keys: str, rate: int) -> RenderedLine:
    return RenderedLine(*cached_clip(["keys", keys, rate], lambda: dtmf.tones(keys, rate)))


def trimmed(signal: Signal, rate: int, name: str) -> Signal:
    spans = audible_spans(signal, rate, THINKING_PAUSE_MS)
    if not spans or span_over(spans).length < samples_in(20, rate):
        raise InputError(f"{name}: is silent, or shorter than 20 ms")
    return signal[spans[0].start : spans[-1].end]


def _with_short_pauses(speech: Signal, rate: int) -> Signal:
    """A voice may stop for 0.8 s at a comma. An agent would take that for the line's end, and be blamed for it."""
    spans, half = audible_spans(speech, rate, _LONGEST_BREATH_MS), samples_in(_LONGEST_BREATH_MS / 2, rate)
    return np.concatenate([speech[max(0, span.start - half) : span.end + half] for span in spans] or [speech])
