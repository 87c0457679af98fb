"""Finds voices and recognisers by entry point, checks what they return, and keeps keys out of their errors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.samples import Signal
from simulator.spec.config.models import Models, Plugin
from simulator.spec.errors import InputError
from simulator.spec.readers import text_of_error
from simulator.spec.registry import Registry
from simulator.spec.scenario.persona import JAPANESE_VOICE, PLUGIN_VOICE
from simulator.speech.failures import ModelFailed, keys_in, masked, without
from simulator.speech.interfaces import Recogniser, Voice, VoiceAudio

VOICES = Registry("ringtest.voices", "voice", type, "It must be a subclass of simulator.plugins.Voice.")
RECOGNISERS = Registry(
    "ringtest.recognisers", "recogniser", type, "It must be a subclass of simulator.plugins.Recogniser."
)
LIVEKIT = "livekit-agents"  # takes every name that no package declares, such as openai


def voice_named(name: str, language: str | None, models: Models) -> Voice:
    """`name` is as a persona has it. Piper's voices and Open JTalk's need no prefix."""
    if parts := PLUGIN_VOICE.fullmatch(name):
        plugin, name = parts["plugin"], parts["voice"]
    else:
        plugin = JAPANESE_VOICE if name == JAPANESE_VOICE else "piper"
    voice: Voice = _made(VOICES, Voice, models.voice_plugin(plugin), name, language)
    return voice


def recogniser_named(plugin: Plugin, language: str | None) -> Recogniser:
    recogniser: Recogniser = _made(RECOGNISERS, Recogniser, plugin, language)
    return recogniser


def _made(registry: Registry[type], base: type, plugin: Plugin, *arguments: str | None) -> Any:
    name = plugin.plugin if plugin.plugin in registry else LIVEKIT
    if name not in registry:
        raise InputError(f"ringtest's own entry points in {registry.group} are missing. Install ringtest again.")
    with _reporting(plugin.options, lambda why: InputError(f"{registry.describe(name)} cannot be set up: {why}")):
        found: Any = registry.load(name)
        if base not in found.__mro__:
            raise TypeError(f"it must be a subclass of simulator.plugins.{base.__name__}")
        return found(plugin.plugin, *arguments, plugin.options)


def speaking(voice: Voice, text: str = "") -> AbstractContextManager[None]:
    """Wrap any use of a voice in this, so that only InputError is raised."""
    what = f'could not say "{text}"' if text else "failed"
    advice = 'Check the voice\'s name, its key, and "voices" in the config file.'
    who = f"the voice {voice.plugin}:{voice.name}"
    return _reporting(voice.options, lambda why: InputError(f"{who} {what}: {why} {advice}"), text)


def synthesise(voice: Voice, text: str, speed: float) -> VoiceAudio:
    with speaking(voice, text):
        sentences, rate = voice.say(text, speed)
        arrays = list(map(np.asarray, sentences))
        if not all(each.ndim == 1 and each.dtype.kind == "f" and np.isfinite(each).all() for each in arrays):
            raise ValueError("each sentence must be a one-dimensional array of finite floats")
        if not 4000 <= rate <= 192_000:
            raise ValueError(f"{rate} is not a sample rate in hertz")
    return VoiceAudio([each.astype(np.float32, copy=False) for each in arrays], rate)


def check_recogniser(plugin: Plugin, language: str | None) -> None:
    """Raises InputError if it cannot be used."""
    recogniser = recogniser_named(plugin, language)
    with _reporting(plugin.options, lambda why: InputError(f"the recogniser {plugin.plugin} cannot be set up: {why}")):
        recogniser.prepare()


def recognise(recogniser: Recogniser, clips: Sequence[Signal], rate: int) -> list[str]:
    """Returns only text. A plugin is never told which words are expected, and its confidence is not used."""
    who, advice = f"The recogniser {recogniser.plugin}", 'Check its key, and "recogniser" in the config file.'
    with _reporting(recogniser.options, lambda why: ModelFailed(f"{who} failed: {why} {advice}")):
        # Copies, since a clip may be a view of the recording.
        texts = recogniser.transcribe([np.array(resample(clip, rate, recogniser.rate)) for clip in clips])
        if isinstance(texts, str) or len(texts) != len(clips) or not all(isinstance(text, str) for text in texts):
            raise ValueError(f"it must give one text for each of the {len(clips)} clips")
    return [text.strip() for text in texts]


@contextmanager
def _reporting(options: Mapping[str, Any], failure: Callable[[str], Exception], line: str = "") -> Iterator[None]:
    """A `line` that an error quotes stays whole, so that a secret in it can still be found and masked."""
    try:
        yield
    except InputError as error:
        parts = str(error).split(line) if line else [str(error)]
        raise InputError(line.join(masked(keys_in(options), part) for part in parts)) from None
    except (Exception, SystemExit) as error:  # each plugin raises its own
        raise failure(without(keys_in(options), text_of_error(error) or type(error).__name__)) from None
