"""Load runs on real sockets."""

import asyncio
import os
from pathlib import Path

import pytest

import simulator
from simulator.engine.tick_load import Capacity
from simulator.processes import WorkerPool
from tests.support import live
from tests.support.live import ONE_LINE, run_json, write_scenario


def test_a_load_run_dials_until_its_time_is_up_and_keeps_only_the_failing_audio(tmp_path):
    scenario = ONE_LINE | {"steps": [{"say": "Good morning.", "timeout": "3s"}]}
    with live.agent(tmp_path, *live.SHORT_AGENT, "--fault", "never-replies", "--every", 2) as agent:
        options = ["--concurrency", 3, "--ramp", "2s", "--duration", "12s", "--keep-audio", "failing"]
        code, result = run_json(tmp_path, scenario, agent.sip, *options)
        dialled = agent.count("incoming call")
    calls, load = result["calls"], result["load"]
    assert code == 1
    assert result["planned_calls"] == len(calls) == dialled > 3
    assert load["levels"][-1]["high"] == 3
    assert sum(level["failed"] for level in load["levels"]) == sum(call["verdict"] == "fail" for call in calls)
    kept = {call["id"] for call in calls if call["verdict"] != "pass" or call["findings"]}
    assert kept == {file.parent.name for file in tmp_path.glob("out/calls/*/recording.wav")}
    assert kept == {call["id"] for call in calls if call["recording"]} != {call["id"] for call in calls}
    assert not (tmp_path / "out/calls.jsonl").exists()


def test_a_line_whose_calls_are_refused_dials_once_a_second(tmp_path):
    with live.agent(tmp_path, "--fault", "busy") as agent:
        code, result = run_json(tmp_path, ONE_LINE, agent.sip, "--concurrency", 2, "--duration", "3s")
    assert code == 3
    assert 2 <= len(result["calls"]) <= 8


def test_calls_that_would_not_be_measured_well_are_held_back_and_the_run_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("simulator.engine.media_pool.usable_cores", lambda: 2)
    monkeypatch.setattr(Capacity, "calls", 1)
    with live.agent(tmp_path, *live.SHORT_AGENT) as agent:
        options = {"concurrency": 4, "duration": "8s", "transcribe": False, "out": tmp_path / "out"}
        result = simulator.run(write_scenario(tmp_path, ONE_LINE), agent.sip, **options)
    assert result.verdict == "inconclusive"
    assert result.load.levels[-1].high == 2
    assert "ringtest held calls back when 2 were up" in result.warnings[0]


@pytest.mark.skipif(not os.access("/proc/self/autogroup", os.W_OK), reason="this system groups no sessions")
def test_scoring_stands_back_from_other_sessions_too():
    async def ask():
        pool = WorkerPool(1)
        try:
            return await pool.run(Path.read_text, Path("/proc/self/autogroup"))
        finally:
            await pool.close()

    assert asyncio.run(ask()).split()[-2:] == ["nice", "10"]
