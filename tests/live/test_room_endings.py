"""How a real livekit-agents worker takes a phone call and ends one, through the stand-in server."""

import json
import subprocess
import sys

import pytest

from tests.support.example_agents import DEV_SERVER, faults_of, started
from tests.support.live import RINGTEST, write_config, write_scenario

WORKER = [sys.executable, "-m", "tests.far_ends.livekit_worker", "start", "--drain-timeout", "1"]
HANGS_UP = {"greeting": "required", "steps": [{"expect": {"hangup": True}, "timeout": "3s"}], "turn_gap": "600ms"}
ROOM = {"url": "livekit+ws://127.0.0.1:7880", "api_key": "devkey", "api_secret": "secret", "agent_name": "brief"}
TARGETS = {
    name: ROOM | {"deployment": "staging", "participant_kind": kind, "metadata": ending}
    for name, kind, ending in (
        ("stays", "standard", "stays"),
        ("leaves", "sip-outbound", "leaves"),
        ("deletes", "sip", "deletes the room"),
    )
}

pytestmark = [pytest.mark.timeout(400), pytest.mark.sweep]


def test_a_worker_warms_up_on_an_inbound_call_and_hangs_up_only_by_ending_the_room(tmp_path, in_namespace):
    scenario = write_scenario(tmp_path, HANGS_UP | {"retries": 3})  # a starved SDK leaves a call too close to tell
    write_config(tmp_path, TARGETS)

    def call(target):
        options = ["--target", target, "--out", target, "--json", "--no-transcribe"]
        done = subprocess.run([*in_namespace, *RINGTEST, "run", scenario, *options], cwd=tmp_path, capture_output=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)["calls"][0]

    server = [sys.executable, "-m", "tests.far_ends.livekit_server"]
    environment = DEV_SERVER | {"LIVEKIT_AGENT_DEPLOYMENT": "staging"}
    with (
        started(in_namespace, server, tmp_path / "server.log", ""),
        started(in_namespace, WORKER, tmp_path / "worker.log", "registered worker", environment),
    ):
        stays, leaves, deletes = calls = list(map(call, TARGETS))
    assert [each["verdict"] for each in calls] == ["fail", "fail", "pass"], [each["findings"] for each in calls]
    assert "Closing its session does not end a call" in faults_of(stays)[0]
    assert "leaves a phone caller in silence" in faults_of(leaves)[0]
    assert "Warm-up: None" in str(leaves["line_events"])
    assert "Warm-up: 3.0" in str(deletes["line_events"])
