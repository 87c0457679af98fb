"""`ringtest agent`."""

import asyncio
import gc
import signal
from pathlib import Path

from simulator.agent.serve import reference_agent
from simulator.agent.settings import AgentSettings
from simulator.logs import configure_logging
from simulator.processes import ask_for_real_time_priority
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.spec.loading.references import Origin
from simulator.spec.scenario.persona import PLUGIN_VOICE, Persona
from simulator.spec.scenario.steps import Say


def line_option(name: str, text: str) -> str:
    return Document({"say": text}, name).parse(Say).say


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

    Document({"voice": settings.voice}, "--voice").parse(Persona, Origin(Path.cwd(), Library(Path.cwd()).persona))
    if PLUGIN_VOICE.fullmatch(settings.voice):
        raise InputError(Problem("must be a Piper voice, or openjtalk", "--voice"))
    configure_logging(verbose=True)
    asyncio.run(serve())
