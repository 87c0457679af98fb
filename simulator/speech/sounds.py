"""Noise beds and distracting sounds: recordings that ship with livekit-agents, synthesised ones, or a user's file."""

from pathlib import Path

import numpy as np

from simulator.audio.codecs.files import packaged_file, read_mono
from simulator.audio.dsp.levels import active_level_db, gain, level_db
from simulator.audio.samples import Signal, samples_in
from simulator.languages import section_or_english
from simulator.languages.model import BedTalk
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.loading.references import HANDS_FREE, LOOPS, SOUNDS
from simulator.spec.readers import named_file
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB, Persona
from simulator.speech import synthetic
from simulator.speech.cache import cached_clip, file_identity
from simulator.speech.lines import RenderedLine, VoicedText, recorded_line, trimmed, voiced_line
from simulator.speech.voices import PersonaVoice

_RECORDINGS = {
    "cafe": "crowded-room.ogg",
    "office": "office-ambience.ogg",
    "street": "city-ambience.ogg",
    "keyboard": "keyboard-typing.ogg",
    "typing": "keyboard-typing2.ogg",
}
_SYNTHESISED = {
    made.__name__: made
    for made in (synthetic.ahem, synthetic.car, synthetic.cough, synthetic.dog, synthetic.door, synthetic.notification)
}
_CROSSFADE_MS = 250
_LEVELLING_MS = 1500
_EXCERPT_MS = 1500


def bed(name_or_file: str, rate: int, language: str | None = None) -> RenderedLine:
    """A loop with no seam, at 0 dBFS, so that a gain sets its level. Talk falls back on English."""

    def render() -> Signal:
        if name_or_file in _TALK:
            loop = _TALK[name_or_file](section_or_english(BedTalk, language), rate).astype(np.float32)
        elif name_or_file in LOOPS:
            loop = _levelled(_looped(_built_in(name_or_file, rate), rate), rate)
        else:
            loop = _looped(read_mono(Path(name_or_file), rate), rate)
        if level_db(loop) < -90:
            raise InputError(f"{named_file(name_or_file)}: is silent, so it cannot be a noise bed")
        return loop / np.float32(gain(level_db(loop)))

    return RenderedLine(*cached_clip(["bed", _identity(name_or_file, language), rate], render))


def distraction(name_or_file: str, rate: int, language: str | None = None) -> RenderedLine:
    """A built-in sound, or a moment of a bed, is made as loud as speech. A file is played as it is."""
    if not is_built_in(name_or_file):
        return recorded_line(name_or_file, rate)

    def render() -> Signal:
        whole = bed(name_or_file, rate, language).signal if name_or_file in LOOPS else _built_in(name_or_file, rate)
        sound = whole[: samples_in(_EXCERPT_MS, rate)].copy()
        fade = np.linspace(0, 1, samples_in(20, rate), dtype=np.float32)
        sound[-len(fade) :] *= fade[::-1]
        sound[: len(fade)] *= fade if name_or_file in LOOPS else 1
        sound = trimmed(sound / (2 * np.abs(sound).max()), rate, name_or_file)
        return sound * np.float32(min(gain(SPEECH_LEVEL_DB - active_level_db(sound, rate)), 0.8 / np.abs(sound).max()))

    return RenderedLine(*cached_clip(["sound", _identity(name_or_file, language), rate], render))


def talk_in(name_or_file: str, language: str | None) -> list[VoicedText]:
    """What voices say in a bed or a sound."""
    talk = section_or_english(BedTalk, language)
    if name_or_file == "tv":
        return _bulletin(talk)
    return [VoicedText(talk.chatter, _colleague(talk))] if name_or_file in _TALK else []


def _identity(name_or_file: str, language: str | None) -> object:
    """For the clip cache's key. A bed of speech changes with its words and its voices."""
    if name_or_file in _TALK:
        talk = section_or_english(BedTalk, language)
        voices = (PersonaVoice.of(each, Models()).identity for each in (*_presenters(talk), _colleague(talk)))
        return [name_or_file, talk.bulletin, talk.chatter, *voices]
    return name_or_file if is_built_in(name_or_file) else file_identity(name_or_file)


def is_built_in(name: str) -> bool:
    return name in (*LOOPS, *SOUNDS, HANDS_FREE, "none")


def source_of(name: str) -> str:
    return "the agent's own voice" if name == HANDS_FREE else "recorded" if name in _RECORDINGS else "synthesised"


def _built_in(name: str, rate: int) -> Signal:
    return _recording(_RECORDINGS[name], rate) if name in _RECORDINGS else _SYNTHESISED[name](rate).astype(np.float32)


def _recording(file: str, rate: int) -> Signal:
    return read_mono(packaged_file("livekit-agents", f"livekit/agents/resources/{file}"), rate)


def _presenters(talk: BedTalk) -> tuple[Persona, Persona]:
    first, last = talk.voices[0], talk.voices[-1]
    return Persona(voice=first, pitch_semitones=-2.5, pace=1.1), Persona(voice=last, pitch_semitones=-2)


def _bulletin(talk: BedTalk) -> list[VoicedText]:
    return [VoicedText(text, _presenters(talk)[index % 2]) for index, text in enumerate(talk.bulletin)]


def _colleague(talk: BedTalk) -> Persona:
    return Persona(voice=talk.voices[-1], pitch_semitones=2.5, pace=1.1)


def _television(words: BedTalk, rate: int) -> synthetic.Wave:
    """Two presenters over music, from a small loudspeaker."""
    lines = [voiced_line(each.text, each.persona, rate).signal for each in _bulletin(words)]
    talk = np.concatenate([np.pad(line, (0, rate // 4)) for line in lines])
    music = np.resize(_looped(_recording("hold_music.ogg", rate)[: len(talk) + rate // 4], rate), len(talk))
    music = music * gain(level_db(talk) - 14 - level_db(music))
    return synthetic.across_a_room((talk + music).astype(np.float64), rate, lowest_hz=250)


def _second_voice(words: BedTalk, rate: int) -> synthetic.Wave:
    talk = np.pad(voiced_line(words.chatter, _colleague(words), rate).signal, (0, rate))
    return synthetic.across_a_room(talk.astype(np.float64), rate, lowest_hz=60)


_TALK = {"tv": _television, "second-voice": _second_voice}


def _looped(signal: Signal, rate: int) -> Signal:
    overlap = min(samples_in(_CROSSFADE_MS, rate), len(signal) // 4)
    angle = np.linspace(0, np.pi / 2, overlap, dtype=np.float32)
    loop = signal[: len(signal) - overlap].copy()
    loop[:overlap] = loop[:overlap] * np.sin(angle) + signal[len(loop) :] * np.cos(angle)
    return np.tile(loop, -(-rate // len(loop)))  # at least a second, so that a frame wraps at most once


def _levelled(loop: Signal, rate: int) -> Signal:
    """Even out slow swells, so that the SNR holds for whichever stretch a call hears."""
    window = np.zeros(len(loop))
    width = samples_in(_LEVELLING_MS, rate)
    window[:width] = np.hanning(width) / np.hanning(width).sum()
    power = np.fft.irfft(np.fft.rfft(np.square(loop)) * np.fft.rfft(np.roll(window, -width // 2)), len(loop))
    return np.asarray(loop / np.sqrt(np.maximum(power, power.mean() / 20)), np.float32)
