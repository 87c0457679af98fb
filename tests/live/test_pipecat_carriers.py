"""Real Pipecat bots behind each carrier, with Pipecat's own serializers."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest

from simulator.transports.dialer import dial
from tests.far_ends.targets import ROOT
from tests.support.example_agents import PIPECAT_BOT, started
from tests.support.live import TCP, free_port, write_scenario
from tests.unit.test_call_setup import target_of
from tests.unit.test_dialects import DIALLING

URLS = [
    f"{carrier}+ws://127.0.0.1:7860/{path}"
    for carrier, path in {"plivo": "ws", "exotel": "ws", "vonage": "vonage", "genesys": "genesys"}.items()
]
# The cue is in the greeting, since four calls at once overload the bot's recogniser. With the same serializers,
# tests/unit/test_carriers.py checks the caller's samples and keys, and a clear of a long queue.
STEPS = [{"interrupt": "I would like a room on Friday.", "after": "1s"}, "hangup"]
BARGE_IN = {"greeting": "required", "steps": STEPS, "turn_gap": "800ms", "retries": 1}

pytestmark = pytest.mark.timeout(400)


def test_the_bot_hears_a_barge_in_and_its_clear_is_obeyed_behind_each_carrier(tmp_path, in_namespace):
    command = [*in_namespace, sys.executable, "-m", "tests.support.together", write_scenario(tmp_path, BARGE_IN), *URLS]
    with started(in_namespace, PIPECAT_BOT, tmp_path / "bot.log", "Uvicorn running"):
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for url, call in zip(URLS, map(json.loads, done.stdout.splitlines()), strict=True):
        cue = call["events"][0]
        assert (call["verdict"], cue["outcome"]) == ("pass", "yielded"), (url, call["findings"])
        (stop_ms,) = (each["value"] for each in call["samples"] if each["metric"] == "stop_latency_ms")
        clear_ms = min(each["at_ms"] for each in call["line_events"] if each["kind"] == "clear")
        assert cue["start_ms"] < clear_ms
        assert cue["start_ms"] + stop_ms < clear_ms + 30


async def ending_at(url):
    leg = await dial(target_of(url), DIALLING)
    wire = await leg.settings.connect(8000, leg.sockets[0])
    wire.send(bytes(320), 0)  # the runner reads two messages, and Plivo's second is audio
    await wire._settled.wait()
    wire.close()
    await asyncio.gather(wire._task, leg.hang_up(wire_closed_in_order=False))
    return wire.ending


def test_a_scaffolded_bot_with_no_credentials_gets_advice_that_mends_it(tmp_path):
    def endings_with(environment):
        port, log = free_port(TCP), tmp_path / f"{len(environment)}.log"
        unset = [f"--unset={name}" for name in os.environ if name.startswith(("TWILIO", "TELNYX", "PLIVO"))]
        bot = [sys.executable, "-m", "tests.far_ends.scaffolded_bot", "--host", "127.0.0.1", "--port", port]
        with started([], ["env", *unset, *environment, *bot], log, "Uvicorn running"):
            urls = [f"{carrier}+ws://127.0.0.1:{port}/ws" for carrier in ("twilio", "telnyx", "plivo")]
            return [asyncio.run(ending_at(url)) for url in urls], log.read_text()

    endings, log = endings_with([])
    for ending in endings:
        assert ending.reason == "connection_lost"
        assert log.count("ValueError: " + re.search('its log for "(.*?)"', ending.detail)[1]) == 3
    named = [name for ending in endings for name in re.findall(r"\b[A-Z]+_[A-Z_]+", ending.detail)]
    endings, _ = endings_with([f"{name}=x" for name in named])
    assert {ending.detail for ending in endings} == {"The WebSocket closed with code 4000: It has a transport"}
