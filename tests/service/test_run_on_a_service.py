"""`ringtest run --server`, by hand and as the GitHub Action runs it."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import simulator
from tests.support import live
from tests.support.live import ONE_LINE, SHORT_AGENT, ringtest, wait_for, write_config, write_scenario
from tests.support.sound import speech, write_wav

ROOT = Path(__file__).parents[2]
TOKEN = {"RINGTEST_API_TOKEN": "token"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("far")
    write_scenario(folder / "scenarios", {"steps": [{"wait": "2m"}]}, "kept-there")
    with live.agent(folder, *SHORT_AGENT) as agent:
        write_config(folder, {"it": agent.sip, "down": f"sip:agent@127.0.0.1:{live.free_port()}"})
        with live.service(folder, "token") as running:
            yield running


def test_local_scenarios_and_clips_are_dialled_there_and_the_results_come_home(service, tmp_path):
    for name, words in (("one", "Good morning."), ("two", "I would like to book a table for this evening.")):
        write_wav(tmp_path / f"{name}.wav", speech(words))
    scenario = ONE_LINE | {"matrix": {"clip": ["one", "two"]}, "steps": [{"say": "{{clip}}", "audio": "{{clip}}.wav"}]}
    options = [
        "--server",
        service.url,
        "--target",
        "it",
        "--concurrency",
        2,
        "--no-transcribe",
        "--out",
        "out",
        "--json",
    ]
    options += ["--threshold", "response_latency_ms: max<100"]
    done = ringtest("run", write_scenario(tmp_path, scenario | {"retries": 3}), *options, cwd=tmp_path, env=TOKEN)
    result = json.loads(done.stdout)
    assert (done.returncode, "[2/2]" in done.stderr) == (1, True)
    assert result == service.get(f"/v1/runs/{result['id']}") | {"server": service.url}
    short, long = (call["events"][0]["end_ms"] - call["events"][0]["start_ms"] for call in result["calls"])
    assert ([call["params"] for call in result["calls"]], long > short + 800) == (
        [{"clip": "one"}, {"clip": "two"}],
        True,
    )
    again = simulator.score(tmp_path / "out", out=tmp_path / "again", transcribe=False)
    assert again.model_dump(mode="json")["metrics"] == result["metrics"]
    recording = f"/v1/runs/{result['id']}/{result['calls'][0]['recording']}"
    assert service.request(recording, headers={"Range": "bytes=8-11"}) == (206, b"WAVE")


def test_a_comparison_dials_each_round_on_its_own_target(service, in_tmp, monkeypatch):
    """The second target is down, which ends it after two rounds."""
    monkeypatch.setenv("RINGTEST_API_TOKEN", "token")
    write_wav(in_tmp / "line.wav", speech("Good morning."))
    scenario = write_scenario(in_tmp, ONE_LINE | {"steps": [{"say": "Good morning.", "audio": "line.wav"}]}, "paired")
    result = simulator.compare(scenario, ["it", "down"], server=service.url, transcribe=False, out="out")
    assert [(call.design.target, call.verdict == "error") for call in result.calls] == [(0, False), (1, True)]
    assert (result.target, result.verdict, "calls to down ended in errors" in result.summary) == ("it", "error", True)
    assert (in_tmp / "out" / result.calls[0].recording).stat().st_size > 32_000
    assert b'scenario="paired"' not in service.get("/metrics")


@pytest.mark.parametrize(
    ("scenario", "target", "token", "words"),
    [
        (ONE_LINE, "ti", "token", 'unknown target "ti"'),
        (ONE_LINE, "it", "wrong", "RINGTEST_API_TOKEN"),
        (ONE_LINE | {"verify": "landed"}, "it", "token", 'call.json:1: verify: unknown hook "landed"'),
        ({"steps": [{"say": "Hi.", "audio": "call.json"}]}, "it", "token", "call.json: is not audio"),
    ],
)
def test_what_the_service_refuses_is_bad_usage(service, in_tmp, monkeypatch, scenario, target, token, words):
    monkeypatch.setenv("RINGTEST_API_TOKEN", token)
    with pytest.raises(simulator.InputError, match=words):
        simulator.run(write_scenario(in_tmp, scenario), target, server=service.url)


def test_a_service_that_is_down_is_an_error_and_leaves_no_stale_result(tmp_path):
    (tmp_path / "result.json").write_text("{}")
    server = f"http://127.0.0.1:{live.free_port(live.TCP)}"
    done = ringtest("run", "smoke", "--server", server, "--target", "it", "--out", tmp_path)
    assert (done.returncode, "cannot connect" in done.stderr, (tmp_path / "result.json").exists()) == (3, True, False)


def start_action(folder, service, **inputs):
    variables = dict.fromkeys(["THRESHOLDS", "VARS", "REPEAT", "CONCURRENCY", "BASELINE", "CONFIG"], "")
    variables |= {"SERVER": service.url, "TARGET": "it", "OUT": "out", "GITHUB_REPOSITORY": "a/b", "GITHUB_SHA": "c0"}
    variables |= {"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "outputs", **TOKEN, **inputs}
    command = ["bash", ROOT / "deploy/github-action.sh", Path(sys.executable).parent]
    # Tests that run in the background inherit an ignored SIGINT, which bash cannot trap.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, cwd=folder, env=os.environ | variables, preexec_fn=heed_interrupts)


def test_the_action_fails_the_job_and_writes_a_summary(service, tmp_path):
    write_scenario(tmp_path, ONE_LINE | {"name": "a | `b` <c>", "retries": 3}, "$(my call)")
    rules = "answered: rate>=1\nresponse_latency_ms: max<100\n"
    assert start_action(tmp_path, service, SCENARIOS="$(my call).json\n", THRESHOLDS=rules).wait(200) == 1
    summary = (tmp_path / "summary.md").read_text()
    assert "| `` a ¦ `b` <c> `` |" in summary
    assert "response_latency_ms must have max<100" in summary
    assert ((tmp_path / "outputs").read_text(), summary.splitlines()[0]) == ("verdict=fail\n", "## ringtest: ❌ fail")
    assert service.get("/v1/runs?label=commit=c0&verdict=fail")["runs"]
    assert b"<failure" in (tmp_path / "out/junit.xml").read_bytes()


def test_a_job_that_is_cancelled_cancels_the_run_and_keeps_the_recording(service, tmp_path):
    dials = len(service.logged("dialling"))
    action = start_action(tmp_path, service, SCENARIOS="kept-there", REPEAT="3")
    call_id = wait_for(lambda: service.logged("dialling")[dials:])[0]["call_id"]
    wait_for(lambda: list(service.log.parent.glob(f"**/{call_id}/recording.wav")))
    action.send_signal(signal.SIGINT)
    assert action.wait(100) == 3
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (result["status"], len(live.recorded_seconds(tmp_path))) == ("cancelled", 1)
