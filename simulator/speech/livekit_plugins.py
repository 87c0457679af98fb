"""Vendors' voices and recognisers, through livekit-agents' plugins."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Container, Sequence
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from simulator.audio.samples import Signal, to_pcm, to_signal
from simulator.spec.errors import InputError
from simulator.spec.readers import text_of_error
from simulator.speech.failures import ModelFailed, keys_in, without
from simulator.speech.interfaces import Recogniser, Voice, VoiceAudio

# Vendors name these differently. The first that a class takes is used.
_VOICE_OPTIONS = ("voice", "voice_id", "voice_name", "speaker", "model")
_LANGUAGE_OPTIONS = ("language", "language_code", "lang")
_REQUEST_TIMEOUT_S = 30
_AT_ONCE = 4

_Result = TypeVar("_Result")


class LiveKitVoice(Voice):
    def say(self, text: str, speed: float) -> VoiceAudio:
        async def speak(tts: Any) -> VoiceAudio:
            async with tts.synthesize(text, conn_options=_connecting()) as stream:
                frame = await stream.collect()
            channels = to_signal(np.frombuffer(frame.data, np.int16)).reshape(-1, frame.num_channels)
            return VoiceAudio([channels.mean(axis=1, dtype=np.float32)], frame.sample_rate)

        return _using(self, "TTS", speak)


class LiveKitRecogniser(Recogniser):
    def transcribe(self, clips: Sequence[Signal]) -> list[str]:
        async def hear_all(stt: Any) -> list[str]:
            slots = asyncio.Semaphore(_AT_ONCE)

            async def hear(clip: Signal) -> str:
                async with slots, asyncio.timeout(4 * _REQUEST_TIMEOUT_S + len(clip) / self.rate):
                    return await _words_in(clip, self.rate, stt)

            return await asyncio.gather(*map(hear, clips))

        return _using(self, "STT", hear_all)

    def prepare(self) -> None:
        self.transcribe([])  # makes the vendor's client, and sends nothing


async def _words_in(clip: Signal, rate: int, stt: Any) -> str:
    from livekit import rtc
    from livekit.agents.stt import SpeechEventType

    frame = rtc.AudioFrame(to_pcm(clip).tobytes(), rate, 1, len(clip))
    if stt.capabilities.offline_recognize:
        events = [await stt.recognize(frame, conn_options=_connecting())]
    else:
        async with stt.stream(conn_options=_connecting()) as stream:
            stream.push_frame(frame)
            stream.end_input()
            events = [event async for event in stream if event.type == SpeechEventType.FINAL_TRANSCRIPT]
    return " ".join(event.alternatives[0].text.strip() for event in events if event.alternatives).strip()


def _connecting() -> Any:
    from livekit.agents import APIConnectOptions

    return APIConnectOptions(max_retry=2, retry_interval=0.5, timeout=_REQUEST_TIMEOUT_S)


def _using(settings: Voice | Recogniser, kind: str, work: Callable[[Any], Awaitable[_Result]]) -> _Result:
    """Raises InputError if the plugin cannot be set up, and ModelFailed if the work fails."""
    maker = _class_of(settings.plugin, kind)
    from livekit.agents.utils import http_context

    logging.getLogger("livekit").propagate = False  # its warnings quote requests
    logging.getLogger("livekit").handlers = [logging.NullHandler()]
    arguments = _arguments(settings, inspect.signature(maker.__init__).parameters)

    async def run() -> _Result:
        async with http_context.open():
            try:
                model = maker(**arguments)
            except Exception as error:  # each vendor raises its own
                why = without(keys_in(settings.options), _reason(error))
                raise InputError(f"the plugin {settings.plugin} cannot be set up: {why}") from None
            try:
                async with model:
                    return await work(model)
            except Exception as error:
                raise ModelFailed(_reason(error)) from None

    return asyncio.run(run())


def _arguments(settings: Voice | Recogniser, parameters: Container[str]) -> dict[str, Any]:
    """The config's options can override the language, but not the voice."""
    language = next((name for name in _LANGUAGE_OPTIONS if name in parameters), None)
    voice = next((name for name in _VOICE_OPTIONS if name in parameters), None)
    arguments = {language: settings.language} if language and settings.language else {}
    arguments |= settings.options
    if isinstance(settings, Voice):
        if not voice:
            raise InputError(f"the plugin {settings.plugin} takes no voice by name")
        arguments[voice] = settings.name
    return arguments


def _class_of(name: str, kind: str) -> Any:
    package = f"livekit-plugins-{name.replace('_', '-')}"
    try:
        return getattr(import_module(f"livekit.plugins.{name}"), kind)
    except ImportError as error:
        is_absent = f"livekit.plugins.{name}".startswith(error.name or "?")
        why = "is not installed" if is_absent else f"cannot be loaded ({text_of_error(error)})"
        raise InputError(f'the plugin "{name}" {why}. Check its name, and run: pip install {package}') from None
    except AttributeError:
        raise InputError(f"{package} has no {kind} class. Choose another plugin.") from None


def _reason(error: BaseException) -> str:
    """What went wrong, in the vendor's words, which may quote a key."""
    while getattr(error, "status_code", None) is None and error.__cause__:
        error = error.__cause__
    status = getattr(error, "status_code", -1)
    said = f"{f'HTTP {status}: ' if status > 0 else ''}{getattr(error, 'message', '') or error or ''}"
    return said or type(error).__name__
