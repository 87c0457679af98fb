"""The start route of a Pipecat runner that was started with `-t daily` or `-t livekit`, for the reference agent.

tests/unit/test_pipecat_runner.py checks our requests against the real runner.
"""

from aiohttp import web

from tests.far_ends import livekit_server
from tests.far_ends.line import TOKEN, require
from tests.far_ends.self_hosted import require_key

routes = web.RouteTableDef()
ROOT = "/{row:pipecat-(?:daily|livekit)}/{case}"


def transport_of(request):
    return request.match_info["row"].removeprefix("pipecat-")


@routes.get(ROOT + "/status")
async def status(request):
    require_key(request)
    return web.json_response({"status": "ready", "transports": [transport_of(request)]})


@routes.post(ROOT + "/start")
async def start(request):
    require_key(request)
    body = await request.json()
    require(body["transport"] == transport_of(request) and body["body"]["plan"] == "gold", "transport")
    name = "{row}/{case}".format(**request.match_info)
    if body["transport"] == "daily":
        require(body["createDailyRoom"], "request for a room")
        room = {"dailyRoom": f"http://{request.host}/{name}/daily", "dailyToken": TOKEN}
    else:
        room = {"url": f"ws://{request.host}", "token": livekit_server.token_to(name)}
    return web.json_response({"sessionId": "session-1", **room})
