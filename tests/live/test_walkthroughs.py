"""Each walkthrough is followed as it is written. A test here does only what the page leaves to the reader's hands."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.far_ends.line import KEY
from tests.far_ends.twilio_api import ACCOUNT_SID
from tests.support.docs import ROOT
from tests.support.live import background, wait_for
from tests.support.walkthrough import PRIORITY, Reader, first_missing_line

LIVEKIT = "The same gate for LiveKit"

pytestmark = pytest.mark.timeout(900)


def test_gate_a_pipecat_bot(tmp_path, in_namespace):
    reader = Reader("gate-a-bot.md", tmp_path, in_namespace)
    reader.skip_the_installation()
    with reader.second_terminal():
        reader.save()
        reader.run()  # check
        reader.run()  # passes
        reader.run()  # fails
        reader.run()  # JUnit
    reader.run()  # no bot
    reader.save()
    assert reader.is_at(LIVEKIT)


def test_gate_a_livekit_agent(tmp_path, in_namespace):
    reader = Reader("gate-a-bot.md", tmp_path, in_namespace)
    reader.skip_to("3. Write a scenario with a threshold")
    reader.save()
    reader.skip_to(LIVEKIT)
    with reader.second_terminal():
        reader.run()
    assert reader.is_at_the_end
    result = json.loads((tmp_path / "ringtest-runs/livekit/result.json").read_text())
    assert 150 < result["metrics"]["stop_latency_ms"]["p50"] < 2000
    assert result["metrics"]["barge_in_success"]["rate"] == result["metrics"]["answered"]["rate"] == 1
    events = result["calls"][0]["line_events"]
    for kind, words in {
        "agent_state": "speaking",
        "caller_transcript": "room",
        "agent_transcript": "front desk",
    }.items():
        assert words in " ".join(event["text"] for event in events if event["kind"] == kind)


def test_the_gates_workflow_fits_the_action(tmp_path, tool):
    reader = Reader("gate-a-bot.md", tmp_path, [], {"OWNER/ringtest@COMMIT": "./"})
    reader.skip_to("7. Add the CI job")
    reader.save()
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run([tool("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_monitor_a_number(tmp_path, in_namespace, program):
    program("curl")
    ours = {
        "YOUR_ACCOUNT_SID": ACCOUNT_SID,
        "YOUR_AUTH_TOKEN": KEY,
        "YOUR_WEBHOOK_URL": "http://127.0.0.1:9000/slack",
        "YOUR_NEW_TOKEN": "hush-token",
        "https://tunnel.example.com": "http://127.0.0.1:8080",
    }
    environment = {"TWILIO_BASE_URL": "http://127.0.0.1:9000/tel/number", "no_proxy": "127.0.0.1"}
    reader = Reader("monitor-a-number.md", tmp_path, in_namespace, ours, environment)
    busy, slack = tmp_path / "busy", tmp_path / "mocks.log"
    command = [*in_namespace, *PRIORITY, sys.executable, "-m", "tests.far_ends.monitored_number", 9000, busy]
    with background(command, slack, cwd=ROOT) as mocks:
        wait_for(lambda: "serving" in slack.read_text() or mocks.poll() is not None)
        reader.save()  # the credentials
        reader.save()  # the scenario
        reader.save()  # the config
        reader.run()  # check
        reader.run()  # one call
        busy.touch()
        with reader.second_terminal():
            reader.wait_for_output(slack, mocks)
            busy.unlink()
            reader.wait_for_output(slack, mocks)
            reader.run()  # the schedule's state
    assert reader.is_at_the_end


def test_turn_a_bad_call_into_a_test(tmp_path, in_namespace):
    reader = Reader("bad-call-to-test.md", tmp_path, in_namespace)
    with reader.second_terminal():
        reader.save()
        reader.run()  # the bad call
        reader.run()  # its recording
        reader.run()  # score
        reader.run()  # replay
        reader.run()  # the scenario
        reader.run()  # fails
    with reader.second_terminal():
        reader.run()  # passes
    assert reader.is_at_the_end


def test_a_coding_agent_finds_a_fault_and_sees_it_mended(tmp_path, in_namespace):
    reader = Reader("coding-agents.md", tmp_path, in_namespace)
    with reader.second_terminal():
        reader.save()
        reader.run()  # check
        reader.run()  # fails
        reader.run()  # show
    with reader.second_terminal():
        reader.run()  # passes
    assert reader.is_at_the_end


@pytest.mark.parametrize(
    ("printed", "missing"),
    [
        ("stop_ms    1204.5\nmore\nPASS  Run\n20300102-030405-0a1b2c3d.", None),
        ("stop_ms 853 ms\nPASS run, 20300102-030405-0a1b2c3d", None),
        ("stop_ms 7\npass Run 20300102-030405-0a1b2c3d.", "PASS Run 20270101-011711-83790f19."),
        ("stop_ms 7\nFAIL Run 20300102-030405-0a1b2c3d.", "PASS Run 20270101-011711-83790f19."),
        ("PASS Run 20300102-030405-0a1b2c3d.\nstop_ms 7", "PASS Run 20270101-011711-83790f19."),
        ("stop_ms never\nPASS Run 20300102-030405-0a1b2c3d.", "stop_ms 393"),
    ],
)
def test_shown_output_may_differ_in_figures_but_not_in_words_or_order(printed, missing):
    assert first_missing_line("stop_ms 393\n...\nPASS Run 20270101-011711-83790f19.", printed) == missing
