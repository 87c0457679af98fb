"""The reference agent in the place of speech models, so that `ringtest calibrate` can measure their transports."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from aiohttp import web

from simulator.agent.behaviour import Behaviour
from simulator.agent.clips import AgentClips
from simulator.agent.grok_dialect import GrokDialect
from simulator.agent.openai_live_dialect import OpenAiLiveDialect
from simulator.agent.settings import AgentSettings
from simulator.agent.websocket_call import WebSocketCall
from simulator.http_server import app_runner
from simulator.spec.targets.nova_sonic import has_its_extra

if TYPE_CHECKING:
    from simulator.agent.bedrock_server import ServedStream

_HOST = "127.0.0.1"


@asynccontextmanager
async def speech_models(settings: AgentSettings, clips: AgentClips) -> AsyncIterator[dict[str, str]]:
    """Yields each one's `base_url`, by transport."""
    settings = replace(settings, sends_ahead=True)

    async def as_grok(request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await WebSocketCall(socket, GrokDialect(), settings, Behaviour(settings, clips)).converse()
        await socket.close()
        return socket

    streaming, at_its_rate = replace(settings, sends_ahead=False), clips.at(OpenAiLiveDialect.rate)

    async def as_gpt_live(request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await WebSocketCall(socket, OpenAiLiveDialect(), streaming, Behaviour(streaming, at_its_rate)).converse()
        await socket.close()
        return socket

    async def as_nova_sonic(stream: "ServedStream") -> None:
        stream.accept()
        await WebSocketCall(stream, NovaSonicDialect(), settings, Behaviour(settings, clips)).converse()

    app = web.Application()
    app.router.add_get("/grok/realtime", as_grok)
    app.router.add_get("/openai-live/live/sessions", as_gpt_live)
    runner = app_runner(app, handler_cancellation=True, shutdown_timeout=0.2)
    async with AsyncExitStack() as stack:
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, _HOST, 0).start()
        urls = {name: f"http://{_HOST}:{runner.addresses[0][1]}/{name}" for name in ("grok", "openai-live")}
        if has_its_extra():
            from simulator.agent.bedrock_server import NovaSonicDialect, serve_bedrock

            server = stack.enter_context(closing(await serve_bedrock(as_nova_sonic, _HOST, 0)))
            urls["nova-sonic"] = f"http://{_HOST}:{server.sockets[0].getsockname()[1]}"
        yield urls
