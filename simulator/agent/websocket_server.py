"""The reference agent on a plain PCM WebSocket."""

import asyncio
from contextlib import suppress

import numpy as np
from aiohttp import WSMsgType, web

from simulator.agent.behaviour import Behaviour, Speeches
from simulator.agent.settings import AgentSettings, Fault

RATE = 16_000


async def start_websocket_server(host: str, port: int, settings: AgentSettings, speeches: Speeches) -> web.AppRunner:
    async def take_call(request: web.Request) -> web.StreamResponse:
        if Fault.BUSY in settings.faults:
            raise web.HTTPServiceUnavailable
        if Fault.NEVER_ANSWERS in settings.faults:
            await asyncio.Event().wait()
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        behaviour = Behaviour(settings, speeches)
        with suppress(ConnectionError):
            async for message in socket:
                if message.type is not WSMsgType.BINARY or len(message.data) < 2:
                    continue
                said = behaviour.exchange(np.frombuffer(message.data, "<i2", len(message.data) // 2))
                if Fault.NO_AUDIO not in settings.faults:
                    await socket.send_bytes(said.astype("<i2").tobytes())
                if behaviour.wants_to_hang_up:
                    await socket.close()
        return socket

    app = web.Application()
    app.router.add_get("/{path:.*}", take_call)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.2)
    await runner.setup()
    await web.TCPSite(runner, host, port).start()
    return runner
