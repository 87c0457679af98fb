"""Starts the reference agent, in this process or in a child."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from multiprocessing.connection import Connection

from simulator.agent import websocket_server
from simulator.agent.behaviour import render_speeches
from simulator.agent.settings import AgentSettings
from simulator.agent.sip_server import SipServer
from simulator.audio import g711
from simulator.logs import configure_logging
from simulator.processes import Child, ChildDied, WorkerPool, ask_for_real_time_priority
from simulator.spec.errors import InputError


@asynccontextmanager
async def reference_agent(
    settings: AgentSettings, host: str = "127.0.0.1", sip_port: int = 0, websocket_port: int | None = None
) -> AsyncIterator[list[str]]:
    """Yields its URLs, SIP first."""
    rates = [g711.RATE] if websocket_port is None else [g711.RATE, websocket_server.RATE]
    renderer = WorkerPool(1)
    try:
        speeches = [await renderer.run(render_speeches, settings, rate) for rate in rates]
    finally:
        await renderer.close()
    async with AsyncExitStack() as stack:
        try:
            address = socket.gethostbyname(host)
            if ipaddress.ip_address(address).is_unspecified:
                raise InputError("the agent tells callers its address, so give one that they can reach, not 0.0.0.0")
            sip = SipServer((address, sip_port), settings, speeches[0])
            stack.callback(sip.close)
            urls = [sip.url]
            if websocket_port is not None:
                runner = await websocket_server.start_websocket_server(address, websocket_port, settings, speeches[1])
                stack.push_async_callback(runner.cleanup)
                urls.append(f"ws://{address}:{runner.addresses[0][1]}/")
        except OSError as error:
            raise InputError(f"cannot listen on {host}: {error.strerror}. Choose another address or port.") from None
        yield urls


@asynccontextmanager
async def reference_agent_process(settings: AgentSettings, *, websocket: bool = False) -> AsyncIterator[list[str]]:
    """On loopback, in a process of its own, so that nothing else can delay it."""
    replies: asyncio.Queue[list[str] | Exception] = asyncio.Queue()
    child = Child(_serve_for_parent, replies.put_nowait, lambda: replies.put_nowait(ChildDied("the agent died")))
    try:
        child.send((settings, 0 if websocket else None))
        reply = await replies.get()
        if isinstance(reply, Exception):
            raise reply
        yield reply
    finally:
        await child.close()


def _serve_for_parent(connection: Connection) -> None:
    async def serve(settings: AgentSettings, websocket_port: int | None) -> None:
        async with reference_agent(settings, websocket_port=websocket_port) as urls:
            ask_for_real_time_priority()
            connection.send(urls)
            await asyncio.to_thread(connection.poll, None)

    configure_logging(verbose=False)
    try:
        asyncio.run(serve(*connection.recv()))
    except InputError as error:
        connection.send(error)
