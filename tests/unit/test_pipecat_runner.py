"""Our start request, against Pipecat's real runner on loopback. Its bot does nothing, and Daily's API is ours."""

import asyncio
import socket
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import jwt
import pytest
import uvicorn
from aiohttp import web
from fastapi import FastAPI

from simulator.transports import built_in
from simulator.transports.base import CallFailed
from simulator.transports.dialer import dial
from simulator.transports.webrtc import pipecat
from tests.unit.test_call_setup import DIALLING, serving, target_of

LIVEKIT = {"LIVEKIT_URL": "ws://127.0.0.1:9", "LIVEKIT_API_KEY": "key", "LIVEKIT_API_SECRET": "s" * 32}
DAILY = {"DAILY_API_KEY": "key"}
ROOM = "https://127.0.0.1:9/room-1"


async def dailys_api(request):
    room = {"id": "1", "name": "room-1", "api_created": True, "privacy": "public", "url": ROOM, "created_at": "now"}
    return web.json_response({"token": "hush-daily"} if "token" in request.path else room | {"config": {}})


@pytest.fixture
def start(monkeypatch):
    """Dials a runner that was started with these flags. Gives the leg or the ending, and what each bot was given."""
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")
    from pipecat.runner import run

    bots = []

    async def bot(arguments):
        bots.append(arguments)

    async def call(environment, options):
        server = uvicorn.Server(uvicorn.Config(run.app, log_config=None, lifespan="off"))
        async with serving(dailys_api) as daily:
            for name, value in (environment | {"DAILY_API_URL": f"http://{daily}"}).items():
                monkeypatch.setenv(name, value)
            listening = socket.create_server(("127.0.0.1", 0))
            url, served = f"webrtc+http://127.0.0.1:{listening.getsockname()[1]}/start", server.serve([listening])
            serve = asyncio.create_task(served)
            try:
                return await dial(target_of(url, body={"plan": "gold"}, **options), DIALLING)
            except CallFailed as failure:
                return failure.ending
            finally:
                server.should_exit = True
                await serve

    def started(flags, environment, **options):
        for name in (*LIVEKIT, *DAILY, "DAILY_ROOM_URL", "LIVEKIT_ROOM_NAME"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(sys, "argv", ["bot.py", *flags.split()])
        stand_ins = {"app": FastAPI(), "uvicorn": Mock(), "logger": Mock()}
        for name, value in (stand_ins | {"_get_bot_module": lambda: SimpleNamespace(bot=bot)}).items():
            monkeypatch.setattr(run, name, value)
        run.main()
        return asyncio.run(call(environment, options)), bots

    return started


@pytest.mark.parametrize(("flags", "options"), [("-t livekit", {}), ("", {"transport": "livekit"})])
def test_one_bot_is_started_and_met_in_its_livekit_room(start, flags, options):
    leg, (bot,) = start(flags, LIVEKIT, **options)
    assert (leg.settings.url, leg.media, leg.credentials) == (bot.url, built_in.IN_LIVEKIT, [leg.settings.token])
    assert jwt.decode(leg.settings.token, "s" * 32, ["HS256"])["video"]["room"] == bot.room_name
    assert (bot.body, leg.notes[0].text) == ({"plan": "gold"} | DIALLING.headers, bot.session_id)


@pytest.mark.parametrize(("flags", "options"), [("-t daily", {}), ("", {"transport": "daily"})])
def test_one_bot_is_started_and_met_in_its_daily_room(start, flags, options):
    leg, (bot,) = start(flags, DAILY, **options)
    assert (leg.settings.room_url, leg.media, leg.credentials) == (ROOM, built_in.IN_DAILY, ["hush-daily"])
    assert (bot.room_url, bot.body) == (ROOM, {"plan": "gold"} | DIALLING.headers)


def test_a_runner_that_takes_any_transport_is_called_over_webrtc(start):
    leg, bots = start("", LIVEKIT | DAILY)
    assert (leg.media, bots) == (None, [])
    assert '"transport"' in leg.settings.signalling.if_no_agent_comes


@pytest.mark.parametrize(
    ("flags", "options", "advice"),
    [
        ("-t livekit", {}, "the bot has LIVEKIT_URL"),
        ("-t daily", {}, "the bot has DAILY_API_KEY"),
        ("-t twilio", {}, "Call twilio+ws://127.0.0.1:"),
        ("-t websocket", {}, "/ws-client instead"),
        ("-t daily", {"transport": "livekit"}, "configured for 'daily' only"),
    ],
)
def test_a_refusal_says_what_to_change(start, flags, options, advice):
    ending, bots = start(flags, {}, **options)
    assert (ending.reason, bots) == ("rejected", [])
    assert advice in ending.detail


def test_no_bot_is_started_in_a_room_that_we_could_not_join(start, monkeypatch):
    monkeypatch.setattr(pipecat, "has_daily", lambda: False)
    ending, bots = start("-t daily", DAILY)
    assert ('"daily" extra' in ending.detail, bots) == (True, [])


@pytest.mark.parametrize(("status", "reply"), [(200, None), (400, {"detail": "No."})])
def test_a_start_route_that_does_not_say_what_it_takes_is_answered_with_the_option(status, reply):
    async def route(request):
        return web.json_response(reply, status=status if request.path == "/start" else 404)

    async def call():
        async with serving(route) as address:
            await dial(target_of(f"webrtc+http://{address}/start"), DIALLING)

    with pytest.raises(CallFailed, match='"transport" to daily or livekit'):
        asyncio.run(call())
