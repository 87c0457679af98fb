"""Renders all that the reference agent can say, before any call."""

from pathlib import Path

from simulator.agent.clips import AgentClips
from simulator.agent.interview import WORDINGS
from simulator.agent.outbound import OUTBOUND_LINES
from simulator.agent.phrases import needed_phrases, speech_in, stock_phrases
from simulator.agent.settings import AgentSettings
from simulator.audio.dsp.levels import CEILING, active_level_db, gain
from simulator.audio.samples import Pcm, to_pcm
from simulator.spec.errors import InputError, Problem
from simulator.spec.scenario.persona import PLUGIN_VOICE, SPEECH_LEVEL_DB, Persona
from simulator.speech.lines import recorded_line, voiced_line

_AUDIO_SUFFIXES = (".wav", ".mp3", ".flac", ".ogg", ".opus", ".m4a")


def persona_of(settings: AgentSettings) -> Persona:
    """A Piper voice has one language, and reads any text by that one's rules. Another is told which it is."""
    voice = settings.voice or speech_in(settings.language).voice
    return Persona(voice=voice, language=settings.language if PLUGIN_VOICE.fullmatch(voice) else None)


def render_clips(settings: AgentSettings, rate: int) -> AgentClips:
    def said(text: str) -> Pcm:
        return to_pcm(voiced_line(text, persona_of(settings), rate).signal)

    stock = {name: said(text) for name, text in needed_phrases(settings).items()}
    if settings.after_a_cut:
        stock["after a cut"] = said(settings.after_a_cut)
    if settings.interviews:
        stock |= {text: said(text) for wordings in WORDINGS.values() for text in wordings}
    if settings.outbound:
        stock |= {name: said(text) for name, text in OUTBOUND_LINES.items()}
    if settings.recordings:
        return _from_recordings(Path(settings.recordings), rate, stock)
    speech = speech_in(settings.language)
    greeting = settings.greeting or (WORDINGS["greeting"][0] if settings.interviews else speech.greeting)
    return AgentClips(rate, said(greeting), tuple(map(said, settings.replies or speech.replies)), stock)


def _from_recordings(folder: Path, rate: int, stock: dict[str, Pcm]) -> AgentClips:
    """A file that is named after the greeting or a stock phrase takes its place. The others are the replies."""

    def levelled(file: Path) -> Pcm:
        signal = recorded_line(str(file), rate).signal
        return to_pcm(signal * min(gain(SPEECH_LEVEL_DB - active_level_db(signal, rate)), CEILING / abs(signal).max()))

    files = [file for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in _AUDIO_SUFFIXES]
    names = ("greeting", *stock_phrases("en"))
    named = {file.stem.lower(): levelled(file) for file in files if file.stem.lower() in names}
    replies = tuple(levelled(file) for file in files if file.stem.lower() not in named)
    if not replies:
        message = f"{folder} holds no reply to play. Name a folder of {', '.join(_AUDIO_SUFFIXES)} files."
        raise InputError(Problem(message, "--recordings"))
    return AgentClips(rate, named.pop("greeting", min(replies, key=len)), replies, stock | named)
