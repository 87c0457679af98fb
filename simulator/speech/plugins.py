"""Vendors' voices and recognisers, through livekit-agents' plugins."""

import asyncio
import inspect
import logging
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from simulator.audio.samples import Signal, to_pcm, to_signal
from simulator.spec.config.models import Plugin, is_secret_option
from simulator.spec.errors import InputError
from simulator.speech.failures import ModelFailed, without

# Vendors name these differently. The first that a class takes is used.
_VOICE_OPTIONS = ("voice", "voice_id", "voice_name", "speaker", "model")
_LANGUAGE_OPTIONS = ("language", "language_code", "lang")
_REQUEST_TIMEOUT_S = 30
_AT_ONCE = 4

_Result = TypeVar("_Result")


def synthesise(text: str, plugin: Plugin, voice: str, language: str | None) -> tuple[Signal, int]:
    async def speak(tts: Any) -> tuple[Signal, int]:
        async with tts.synthesize(text, conn_options=_connecting()) as stream:
            frame = await stream.collect()
        channels = to_signal(np.frombuffer(frame.data, np.int16)).reshape(-1, frame.num_channels)
        return channels.mean(axis=1, dtype=np.float32), frame.sample_rate

    try:
        return _using(plugin, "TTS", {_VOICE_OPTIONS: voice}, {_LANGUAGE_OPTIONS: language}, speak)
    except ModelFailed as failure:
        raise InputError(
            f'the voice {plugin.plugin}:{voice} could not say "{text}": {failure} '
            f'Check the voice\'s name, its key, and "voices" in the config file.'
        ) from None


def check_recogniser(plugin: Plugin, language: str | None) -> None:
    """Raises InputError if it cannot be made. It sends nothing."""
    recognise([], 0, plugin, language)


def recognise(clips: Sequence[Signal], rate: int, plugin: Plugin, language: str | None) -> list[str]:
    async def hear_all(stt: Any) -> list[str]:
        slots = asyncio.Semaphore(_AT_ONCE)

        async def hear(clip: Signal) -> str:
            async with slots, asyncio.timeout(4 * _REQUEST_TIMEOUT_S + len(clip) / rate):
                return await _words_in(clip, rate, stt)

        return await asyncio.gather(*map(hear, clips))

    try:
        return _using(plugin, "STT", {}, {_LANGUAGE_OPTIONS: language}, hear_all)
    except ModelFailed as failure:
        raise ModelFailed(
            f'The recogniser {plugin.plugin} failed: {failure} Check its key, and "recogniser" in the config file.'
        ) from None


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


def _using(
    plugin: Plugin,
    kind: str,
    needed: Mapping[tuple[str, ...], str],
    wished: Mapping[tuple[str, ...], str | None],
    work: Callable[[Any], Awaitable[_Result]],
) -> _Result:
    """Raises InputError if the plugin cannot be set up, and ModelFailed if the work fails."""
    maker = _class_of(plugin.plugin, kind)
    from livekit.agents.utils import http_context

    logging.getLogger("livekit").propagate = False  # its warnings quote requests
    logging.getLogger("livekit").handlers = [logging.NullHandler()]
    takes = inspect.signature(maker.__init__).parameters

    def named(values: Mapping[tuple[str, ...], str | None]) -> dict[str, Any]:
        found = {next((name for name in names if name in takes), ""): value for names, value in values.items()}
        return {name: value for name, value in found.items() if name and value}

    if len(named(needed)) < len(needed):
        raise InputError(f"the plugin {plugin.plugin} takes no voice by name")

    async def run() -> _Result:
        async with http_context.open():
            try:
                model = maker(**named(wished) | plugin.options | named(needed))
            except Exception as error:  # each vendor raises its own
                raise InputError(f"the plugin {plugin.plugin} cannot be set up: {_told(error, plugin)}") from None
            try:
                async with model:
                    return await work(model)
            except Exception as error:
                raise ModelFailed(_told(error, plugin)) from None

    return asyncio.run(run())


def _class_of(name: str, kind: str) -> Any:
    package = f"livekit-plugins-{name.replace('_', '-')}"
    try:
        return getattr(import_module(f"livekit.plugins.{name}"), kind)
    except ImportError as error:
        is_absent = f"livekit.plugins.{name}".startswith(error.name or "?")
        why = "is not installed" if is_absent else f"cannot be loaded ({error})"
        raise InputError(f'the plugin "{name}" {why}. Check its name, and run: pip install {package}') from None
    except AttributeError:
        raise InputError(f"{package} has no {kind} class. Choose another plugin.") from None


def _told(error: BaseException, plugin: Plugin) -> str:
    """A vendor may quote the key that it refuses, which came from an option or from the environment."""
    while getattr(error, "status_code", None) is None and error.__cause__:
        error = error.__cause__
    status = getattr(error, "status_code", -1)
    said = f"{f'HTTP {status}: ' if status > 0 else ''}{getattr(error, 'message', '') or error or ''}"
    secrets = [
        secret
        for name, value in (*plugin.options.items(), *os.environ.items())
        if is_secret_option(name)
        for secret in re.findall(r"[^\s'\"{}\[\],]{6,}", str(value))
    ]
    return without(secrets, said or type(error).__name__)
