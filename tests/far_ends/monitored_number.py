"""The Twilio mock with one number behind it, and a Slack webhook that prints each message.

`python -m tests.far_ends.monitored_number PORT FILE`: the number is busy for as long as FILE exists.
"""

import sys
from pathlib import Path

from aiohttp import web

from tests.far_ends import twilio_api
from tests.far_ends.line import clips


def serve(port, busy_file):
    case = "healthy"

    @web.middleware
    async def choose_the_case(request, handler):
        nonlocal case
        if request.path.endswith("/Calls.json"):  # a call keeps the case that it was dialled with
            case = "busy" if busy_file.exists() else "healthy"
        request.match_info["case"] = case
        return await handler(request)

    async def slack(request):
        print(*(block["text"]["text"] for block in (await request.json())["blocks"]), sep="\n", flush=True)
        return web.Response(text="ok")

    clips(8000)
    app = web.Application(middlewares=[choose_the_case])
    app.add_routes([*twilio_api.routes, web.post("/slack", slack)])
    web.run_app(app, host="127.0.0.1", port=port, print=lambda _: print("serving", flush=True))


if __name__ == "__main__":
    serve(int(sys.argv[1]), Path(sys.argv[2]))
