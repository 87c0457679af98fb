"""`ringtest agent`."""

import asyncio
import gc
import re
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from simulator.agent.serve import reference_agent
from simulator.agent.settings import AgentSettings, Race, RaceAnchor, RaceEffect, RaceTrigger
from simulator.agent.voice import persona_of
from simulator.languages import language_for
from simulator.logs import configure_logging
from simulator.processes import ask_for_real_time_priority
from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.spec.loading.references import Origin
from simulator.spec.scenario.call_language import language_option
from simulator.spec.scenario.kokoro_voices import KOKORO_VOICE
from simulator.spec.scenario.persona import PLUGIN_VOICE, Persona
from simulator.spec.scenario.steps import Say

_Name = TypeVar("_Name", bound=StrEnum)
_RACE = re.compile(r"([^:]+):(-?[0-9]{1,7})(?:ms)?-(-?[0-9]{1,7})(?:ms)?:([^:]+)(?::([^:]+))?")
_KNOWN_AHEAD = (RaceAnchor.TURN_END, RaceAnchor.GREETING)


def line_option(name: str, text: str) -> str:
    return Document({"say": text}, name).parse(Say).say


def language_of_agent(language: str | None, voice: str | None) -> str:
    """With no `--language`, it speaks its voice's language if it has words in that, and else English."""
    code = language_option(language)
    if voice is None:
        return code or "en"
    origin = Origin(Path.cwd(), Library(Path.cwd()).persona)
    persona = Document({"voice": voice, "language": code}, "--voice").parse(Persona, origin)
    if PLUGIN_VOICE.fullmatch(voice) and not KOKORO_VOICE.fullmatch(voice):
        raise InputError(Problem("must be a Piper or Kokoro voice, or openjtalk", "--voice"))
    own = language_for(persona.language_code)
    return code or (own.code if own.agent else "en")


def race_option(text: str) -> Race:
    def named(what: str, name: str, names: type[_Name]) -> _Name:
        if name not in list(names):
            raise InputError(Problem(unknown(what, name, list(map(str, names))), "--race"))
        return names(name)

    if not (match := _RACE.fullmatch(text.strip())):
        example = "line_end:600-750:mute, or turn_end:-300--150:hangs-up:voice"
        raise InputError(Problem(f"must be ANCHOR:FROM-TO:EFFECT, in milliseconds. Write it like {example}.", "--race"))
    anchor, from_ms, to_ms = named("anchor", match[1], RaceAnchor), int(match[2]), int(match[3])
    if from_ms >= to_ms:
        raise InputError(Problem(f"its window must end after it starts, and {to_ms} is not after {from_ms}", "--race"))
    if from_ms < 0 and anchor not in _KNOWN_AHEAD:
        raise InputError(Problem(f"a window cannot start before {anchor}, only before turn_end or greeting", "--race"))
    effect, trigger = named("effect", match[4], RaceEffect), named("trigger", match[5] or "anything", RaceTrigger)
    return Race(anchor, from_ms, to_ms, effect, trigger)


def run_agent(settings: AgentSettings, host: str, sip_port: int, http_port: int) -> None:
    async def serve() -> None:
        stop = asyncio.Event()
        async with reference_agent(settings, host, sip_port, http_port) as urls:
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            gc.freeze()
            ask_for_real_time_priority()
            print("\n".join(urls.values()), flush=True)
            await stop.wait()

    if KOKORO_VOICE.fullmatch(voice := persona_of(settings).voice):
        print(f"Rendering its speech with {voice}. The first time, this takes about a minute.", file=sys.stderr)
    configure_logging(verbose=True)
    asyncio.run(serve())
