"""Scenarios against agents on frameworks that we did not write: the Pipecat bot and the LiveKit worker.

test_walkthroughs.py calls the bot as Twilio, and the worker through the stand-in server.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.example_agents import (
    DEV_SERVER,
    LIVEKIT_WORKER,
    PIPECAT_BOT,
    TO_THE_COLLECTOR,
    calls_to,
    example_agent,
    faults_of,
    started,
)
from tests.support.live import RINGTEST, write_scenario
from tests.support.virtual import INTERRUPT, SAY

# examples/barge-in.yaml, less its checks on words: on a busy machine an agent may hear a line in two pieces.
RETRY = {"say": "What else do you have?", "times": 2, "timeout": "30s"}
STEPS = [SAY | {"timeout": "30s"}, INTERRUPT | {"after": "1.2s", "timeout": "30s", "retry": RETRY}, "hangup"]
BARGE_IN = {"greeting": "required", "steps": STEPS, "turn_gap": "800ms", "retries": 1}
KEYS_ALONE = {"greeting": "required", "steps": [{"dtmf": "42#", "timeout": "30s"}], "turn_gap": "800ms", "retries": 1}
NAMED_SERVER = {name: os.environ.get(f"RINGTEST_TEST_{name}") for name in DEV_SERVER}

pytestmark = pytest.mark.timeout(400)


def call(enter, scenario, target, out, environment=None):
    command = [*enter, *RINGTEST, "run", scenario, "--target", target, "--out", out, "--json", "--no-transcribe"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (environment or {}), timeout=300)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["verdict"] == "pass", result["calls"][0]["findings"]
    return result


def noted(result, kind):
    return " ".join(event["text"] for event in result["calls"][0]["line_events"] if event["kind"] == kind)


def assert_the_barge_in_was_scored(result):
    assert 150 < result["metrics"]["stop_latency_ms"]["p50"] < 2000
    assert result["metrics"]["barge_in_success"]["rate"] == result["metrics"]["answered"]["rate"] == 1


@pytest.mark.sweep
def test_the_pipecat_bot_is_scored_on_its_other_transports(tmp_path, in_namespace):
    barge_in, keys_alone = write_scenario(tmp_path, BARGE_IN), write_scenario(tmp_path, KEYS_ALONE, "keys")
    lanes = [
        [(barge_in, "webrtc+http://127.0.0.1:7860/start")],
        [(keys_alone, "pipecat+ws://127.0.0.1:7860/ws-client"), (keys_alone, "telnyx+ws://127.0.0.1:7860/ws")],
    ]

    def call_in_turn(lane):
        return [call(in_namespace, scenario, target, tmp_path / target[:6]) for scenario, target in lane]

    with started(in_namespace, PIPECAT_BOT, tmp_path / "bot.log", "Uvicorn running"), ThreadPoolExecutor() as threads:
        (webrtc,), (protobuf, telnyx) = threads.map(call_in_turn, lanes)
    assert_the_barge_in_was_scored(webrtc)
    assert [each["calls"][0]["framework"] for each in (webrtc, protobuf, telnyx)] == ["pipecat", "pipecat", None]
    assert "room" in noted(webrtc, "caller_transcript")
    assert "You pressed 4 2" in noted(protobuf, "agent_transcript")
    assert telnyx["metrics"]["answered"]["rate"] == 1


@pytest.mark.sweep
def test_the_pipecat_bot_is_met_in_a_livekit_room_with_no_option(tmp_path, in_namespace):
    server = [sys.executable, "-m", "tests.far_ends.livekit_server"]
    with (
        started(in_namespace, server, tmp_path / "server.log", ""),
        started(in_namespace, [*PIPECAT_BOT, "-t", "livekit"], tmp_path / "bot.log", "Uvicorn running", DEV_SERVER),
    ):
        scenario = write_scenario(tmp_path, KEYS_ALONE)
        result = call(in_namespace, scenario, "webrtc+http://127.0.0.1:7860/start", tmp_path / "out")
    assert result["calls"][0]["framework"] == "pipecat"
    assert "DTMF: 42#" in noted(result, "caller_transcript")
    assert result["metrics"]["answered"]["rate"] == 1


def two_calls(enter, agent, environment, scenarios, folder):
    """At once, so each tool call has to find its own."""
    with example_agent(enter, agent, folder, TO_THE_COLLECTOR | environment):
        calls = {
            each["scenario"]: each for each in calls_to(enter, agent, scenarios, folder / "out", "--concurrency", 2)
        }
    return [calls[scenario] for scenario in scenarios]


def test_a_pipecat_bot_that_books_after_a_cancel_fails(tmp_path, in_namespace):
    scenarios = ["book-a-room", "cancel-a-booking"]
    booked, cancelled = two_calls(in_namespace, "pipecat", {"FRONT_DESK_BUG": "cancel"}, scenarios, tmp_path)
    assert (booked["verdict"], cancelled["verdict"]) == ("pass", "fail"), [booked["findings"], cancelled["findings"]]
    assert [tool["name"] for tool in booked["tool_calls"]] == ["check_availability", "book_room"]
    assert "That is cancelled" in str(cancelled["line_events"])
    (fault,) = faults_of(cancelled)
    assert fault.startswith("Did not expect a call of book_room")


def test_the_livekit_worker_honours_a_cancel_and_fails_on_a_wrong_argument(tmp_path, in_namespace):
    cancelled, wrong = two_calls(in_namespace, "livekit", {}, ["cancel-a-booking", "wrong-day"], tmp_path)
    assert (cancelled["verdict"], wrong["verdict"]) == ("pass", "fail"), [cancelled["findings"], wrong["findings"]]
    assert [tool["name"] for tool in cancelled["tool_calls"]] == ["check_availability"]
    assert wrong["framework"] == "livekit-agents"
    (fault,) = faults_of(wrong)
    assert 'with {"day": "Monday"}' in fault
    assert 'book_room {"day": "Friday"}' in fault


def assert_the_worker_is_scored(enter, server, folder):
    environment = server | {"LIVEKIT_AGENT_NAME": "front-desk"}
    with started(enter, LIVEKIT_WORKER, folder / "worker.log", "registered worker", server):
        result = call(
            enter, write_scenario(folder, BARGE_IN), f"livekit+{server['LIVEKIT_URL']}", folder / "out", environment
        )
    assert_the_barge_in_was_scored(result)
    assert "speaking" in noted(result, "agent_state")
    assert result["calls"][0]["framework"] == "livekit-agents"
    assert "room" in noted(result, "caller_transcript")
    assert "front desk" in noted(result, "agent_transcript")
    assert any("may be off by" in warning for warning in result["warnings"])


@pytest.mark.skipif(not shutil.which("livekit-server"), reason="livekit-server is not on the PATH")
def test_the_livekit_worker_is_scored_through_livekit_server(tmp_path, in_namespace):
    server = ["livekit-server", "--dev", "--node-ip", "192.0.2.1"]
    with started(in_namespace, server, tmp_path / "server.log", "starting LiveKit server"):
        assert_the_worker_is_scored(in_namespace, DEV_SERVER, tmp_path)


@pytest.mark.skipif(not all(NAMED_SERVER.values()), reason="RINGTEST_TEST_LIVEKIT_URL and its keys name no server")
def test_the_livekit_worker_is_scored_through_a_named_server(tmp_path):
    assert_the_worker_is_scored([], NAMED_SERVER, tmp_path)
