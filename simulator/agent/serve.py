"""Starts the reference agent, in this process or in a child."""

import asyncio
import gc
import ipaddress
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from multiprocessing.connection import Connection

from simulator.agent.audiosocket_server import AudioSocketServer
from simulator.agent.settings import WIDE_RATE, AgentSettings
from simulator.agent.sip_server import SipServer
from simulator.agent.voice import render_clips
from simulator.audio.codecs import g711
from simulator.logs import configure_logging
from simulator.processes import Child, ChildDied, WorkerPool, ask_for_real_time_priority
from simulator.spec.errors import InputError


@asynccontextmanager
async def reference_agent(
    settings: AgentSettings,
    host: str = "127.0.0.1",
    sip_port: int = 0,
    http_port: int | None = None,
    *,
    as_models: bool = False,
) -> AsyncIterator[dict[str, str]]:
    """Yields its URLs, by transport. With no `http_port`, it answers on SIP alone, and not as the models."""
    rates = [g711.RATE] if http_port is None else [g711.RATE, WIDE_RATE]
    renderer = WorkerPool(1)
    try:
        clips = {rate: await renderer.run(render_clips, settings, rate) for rate in rates}
    finally:
        await renderer.close()
    async with AsyncExitStack() as stack:
        try:
            address = socket.gethostbyname(host)
            if ipaddress.ip_address(address).is_unspecified:
                raise InputError("the agent tells callers its address, so give one that they can reach, not 0.0.0.0")
            sip = SipServer((address, sip_port), settings, clips[g711.RATE])
            stack.callback(sip.close)
            urls = {"sip": sip.url}
            if http_port is not None:
                from simulator.agent.web_server import WebServer

                audiosocket = AudioSocketServer(address, settings, clips[g711.RATE])
                urls["audiosocket"] = await audiosocket.start()
                stack.callback(audiosocket.close)
                server = WebServer(address, settings, clips)
                stack.push_async_callback(server.close)
                urls |= await server.start(http_port)
                if as_models:
                    from simulator.agent.speech_models import speech_models

                    urls |= await stack.enter_async_context(speech_models(settings, clips[WIDE_RATE]))
        except OSError as error:
            raise InputError(f"cannot listen on {host}: {error.strerror}. Choose another address or port.") from None
        yield urls


@asynccontextmanager
async def reference_agent_process(settings: AgentSettings, *, http: bool = False) -> AsyncIterator[dict[str, str]]:
    """On loopback, in a process of its own, so that nothing else can delay it."""
    replies: asyncio.Queue[dict[str, str] | Exception] = asyncio.Queue()
    child = Child(_serve_for_parent, replies.put_nowait, lambda: replies.put_nowait(ChildDied("the agent died")))
    try:
        child.send((settings, 0 if http else None))
        reply = await replies.get()
        if isinstance(reply, Exception):
            raise reply
        yield reply
    finally:
        await child.close()


def _serve_for_parent(connection: Connection) -> None:
    async def serve(settings: AgentSettings, http_port: int | None) -> None:
        async with reference_agent(settings, http_port=http_port, as_models=True) as urls:
            gc.freeze()
            ask_for_real_time_priority()
            connection.send(urls)
            await asyncio.to_thread(connection.poll, None)

    configure_logging(verbose=False)
    try:
        asyncio.run(serve(*connection.recv()))
    except InputError as error:
        connection.send(error)
