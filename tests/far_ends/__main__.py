"""Serves every far end on one port, under /ROW/CASE/. `GET /seen` tells what each call's far end saw."""

import asyncio
import gc
import logging
import sys

from aiohttp import web

from simulator.agent import sip_server
from simulator.logs import configure_logging
from simulator.processes import ask_for_real_time_priority
from simulator.transports.sip.protocol.events import Ended
from tests.far_ends import (
    audiosocket,
    carriers,
    livekit_server,
    openai_live,
    pages,
    pipecat_runner,
    plugin,
    self_hosted,
    speech_models,
    twilio_api,
    vendors,
)
from tests.far_ends.line import LINES, RATES, SIP_CASES, Line, clips
from tests.far_ends.targets import ON_DAILY, ON_LIVEKIT


class SipServer(sip_server.SipServer):
    def __init__(self, port, case):
        self._line = line = Line("sip", case)
        super().__init__(("127.0.0.1", port), line.settings, clips(8000))

    def _on_incoming(self, call):
        if self._line.case in ("refused", "limited"):
            with self._endpoint.user_agent():
                call.refuse(403 if self._line.case == "refused" else 486)
        elif self._line.case != "absent":
            super()._on_incoming(call)
            self._calls[call]._behaviour = self._line.answer(8000)

    def _on_event(self, call, event):
        self._line.seen["hung_up"] |= isinstance(event, Ended) and event.cause == "remote_hung_up"
        super()._on_event(call, event)


@web.middleware
async def refuse_or_ignore(request, handler):
    row, case = request.match_info.get("row"), request.match_info.get("case")
    if case == "refused":
        sent = request.headers.get("Authorization") or request.headers.get("xi-api-key")
        said = "Authenticate" if row == "tel" else f"Incorrect API key provided: {sent}"
        return web.json_response({"message": said, "code": 20003}, status=401)
    if case == "limited":
        return web.json_response({"message": "Too many", "code": 20429}, status=429, headers={"Retry-After": "7"})
    if case == "redirected":
        raise web.HTTPTemporaryRedirect(request.url.with_host("localhost"))
    if case == "odd-reply":
        return web.json_response({"sessionId": "/1"})
    is_past_the_start = row not in ON_DAILY or request.path.endswith("/daily")
    if case == "absent" and row not in ("tel", *ON_LIVEKIT) and is_past_the_start:
        await asyncio.Event().wait()
    return await handler(request)


async def seen(request):
    return web.json_response({name: lines[-1].report() for name, lines in LINES.items() if lines})


async def serve(port, with_plugin):
    for rate in RATES:
        clips(rate)
    app = web.Application(middlewares=[refuse_or_ignore])
    app.router.add_get("/seen", seen)
    for module in (
        carriers,
        livekit_server,
        openai_live,
        pages,
        pipecat_runner,
        self_hosted,
        speech_models,
        twilio_api,
        vendors,
    ):
        app.add_routes(module.routes)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    sip_servers = [SipServer(port + index, case) for index, case in enumerate(SIP_CASES)]
    await speech_models.serve(port)
    await audiosocket.serve(port)
    plugin_servers = await plugin.serve(port) if with_plugin else []
    gc.freeze()
    ask_for_real_time_priority()
    print(f"serving, with {len(sip_servers)} SIP ports and {len(plugin_servers)} for a plugin", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    configure_logging(verbose=False)
    logging.getLogger("aioice").setLevel(logging.ERROR)
    asyncio.run(serve(int(sys.argv[1]), "--with-plugin" in sys.argv))
