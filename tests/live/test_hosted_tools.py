"""Whole runs against the mocks of a speech model and of a hosted platform, with checks on tools."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.far_ends import openai_live, vendors
from tests.far_ends.line import KEY, LINES, clips
from tests.support.live import run_json, write_config


def expect(**check):
    return {"expect": check | {"turn": "all"}}


CHECKS = [
    expect(tool="refill", args={"rx": "605224"}, times=1),
    expect(not_tool="cancel"),
    expect(tool="refill", args={"rx": "111111"}),
]
VAPI = ("vapi", "vapi-squad", "vapi-workflow")
SCENARIOS = {
    "openai": {"tools": {"refill": {"returns": "Filed.", "delay": "300ms"}}, "steps": [{"wait": "1s"}, *CHECKS]},
    **{kind: {"steps": [{"wait": "1s"}, *CHECKS]} for kind in VAPI},
    "openai-live": {
        "tools": {"book": {"returns": "Booked.", "delay": "1s"}},
        "steps": [
            {"say": openai_live.ASKED},
            {"backchannel": "Uh-huh.", "from": {"tool": "delegation"}, "after": "100ms"},
            expect(tool=["delegation", "book"], heard="room on Friday"),
        ],
    },
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    def run(kind, root):
        target = {"url": f"{kind}:agent-1", "api_key": KEY, "base_url": f"{root}/{kind}/tools"}
        if kind == "openai-live":
            target |= {"url": "openai:gpt-live-1.2", "base_url": f"{root}/{kind}/delegates"}
        write_config(folder := folders[kind], {"it": target | options[kind]})
        return run_json(folder, SCENARIOS[kind] | {"greeting": "none"}, "it")[1]["calls"][0]

    async def run_all():
        (app := web.Application()).add_routes([*vendors.routes, *openai_live.routes])
        async with TestServer(app) as server:
            root = f"http://127.0.0.1:{server.port}"
            return await asyncio.gather(*(asyncio.to_thread(run, kind, root) for kind in SCENARIOS))

    options = {"openai": {}, "openai-live": {}} | {kind: {"variables": vendors.VARIABLES} for kind in VAPI}
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in SCENARIOS}  # its first call is not safe in threads
    for rate in (16_000, 24_000):
        clips(rate)
    return dict(zip(SCENARIOS, asyncio.run(run_all()), strict=True))


@pytest.mark.parametrize(("kind", "source"), [("openai", "events"), *((kind, "call_record") for kind in VAPI)])
def test_only_the_check_with_the_wrong_argument_fails(calls, kind, source):
    call = calls[kind]
    assert [(each["name"], each["source"]) for each in call["tool_calls"]] == [("refill", source)]
    assert [each["outcome"] for each in call["events"][1:]] == ["met", "met", "unmet"], call["findings"]


def test_a_speech_model_gets_the_stand_ins_result(calls):
    assert LINES["openai/tools"][-1].seen["item"]["output"] == "Filed."
    assert calls["openai"]["tool_calls"][0]["end_ms"] is not None


def test_a_live_models_delegation_lasts_until_its_backend_has_the_tools_result(calls):
    call = calls["openai-live"]
    task, booking = call["tool_calls"][:2]
    assert task["delegation"] == {"to": "responses", "asked": openai_live.ASKED, "returned": openai_live.ANSWER}
    assert task["start_ms"] <= booking["start_ms"] < booking["end_ms"] <= task["end_ms"]
    assert (call["events"][1]["tool_start_ms"], call["events"][2]["outcome"]) == (task["start_ms"], "met")
