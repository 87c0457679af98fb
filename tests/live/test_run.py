"""`ringtest run` over real sockets. Exact figures belong to the virtual calls, so the margins here are wide."""

import base64
import json
import signal
import socket
import subprocess
from xml.etree import ElementTree

import pytest
from standardwebhooks.webhooks import Webhook

from tests.support import live, receivers
from tests.support.kills import kill_in_a_run
from tests.support.live import ONE_LINE, SHORT_AGENT, ringtest, run_json, wait_for, write_config, write_scenario
from tests.support.sound import read_wav
from tests.support.virtual import INTERRUPT, SAY

BARGE_IN = {"turn_gap": "800ms", "steps": [SAY, INTERRUPT, "hangup"]}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with live.agent(tmp_path_factory.mktemp("agent"), "--greeting", "Hello there.") as running:
        yield running


@pytest.mark.parametrize(("transport", "rate"), [("PCMU", 8000), ("PCMA", 8000), ("ws", 16_000)])
def test_a_healthy_agent_passes_on_every_transport(tmp_path, agent, transport, rate):
    write_config(tmp_path, {"it": agent.ws if transport == "ws" else {"url": agent.sip, "codecs": [transport]}})
    code, result = run_json(tmp_path, BARGE_IN, "it", "--junit", "junit.xml")
    (call,) = result["calls"]
    assert (code, result["verdict"], call["end_reason"]) == (0, "pass", "caller_hung_up"), call["findings"]
    assert result["metrics"]["response_latency_ms"]["p50"] == pytest.approx(800, abs=150)
    assert result["metrics"]["stop_latency_ms"]["p50"] == pytest.approx(700, abs=150)
    assert json.loads((tmp_path / "out/result.json").read_text()) == result
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"
    channels, found_rate = read_wav(tmp_path / "out" / call["recording"])
    greeting = channels[: round(call["events"][0]["start_ms"] * rate / 1000)]
    assert (found_rate, abs(greeting[:, 0]).max()) == (rate, 0)
    assert abs(greeting[:, 1]).max() > 0.1


def test_a_bad_file_exits_2_names_its_line_and_dials_nothing(tmp_path):
    (tmp_path / "bad.yaml").write_text("steps:\n  - say: Hello.\n  - interupt: No.\n")
    with socket.socket(type=socket.SOCK_DGRAM) as target:
        target.bind(("127.0.0.1", 0))
        url = f"sip:agent@127.0.0.1:{target.getsockname()[1]}"
        done = ringtest("run", write_scenario(tmp_path, ONE_LINE), "bad.yaml", "--target", url, cwd=tmp_path)
        with pytest.raises(BlockingIOError):
            target.recv(9999, socket.MSG_DONTWAIT)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("bad.yaml:3:")
    assert 'Did you mean "interrupt"?' in done.stderr


@pytest.mark.parametrize(
    ("url", "why"), [("sip:a@127.0.0.1:{}", "Nothing answers SIP"), ("ws://127.0.0.1:{}/?key=hush", "refused")]
)
def test_an_unreachable_target_exits_3_and_says_why(tmp_path, url, why):
    code, result = run_json(tmp_path, ONE_LINE, url.format(live.free_port()))
    (call,) = result["calls"]
    assert (code, result["verdict"], call["end_reason"]) == (3, "error", "unreachable")
    assert why in call["findings"][0]["message"]
    assert "hush" not in json.dumps(result)


@pytest.mark.parametrize(("fault", "reason"), [("busy", "rejected"), ("never-answers", "no_answer")])
def test_a_call_that_is_not_taken_is_an_error(tmp_path, fault, reason):
    with live.agent(tmp_path, *SHORT_AGENT, "--fault", fault) as agent:
        write_config(tmp_path, {url[:2]: {"url": url, "ring_timeout": "1s"} for url in (agent.sip, agent.ws)})
        for target in ("si", "ws"):
            code, result = run_json(tmp_path, ONE_LINE, target)
            assert (code, result["calls"][0]["end_reason"]) == (3, reason)


def start_run(folder, target, *options):
    scenario = write_scenario(folder, {"steps": [SAY] * 3 + [{"wait": "1s"}], "turn_gap": "600ms"})
    command = [*live.RINGTEST, "run", scenario, "--target", target, "--json", "--out", "out", *options]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def test_ctrl_c_hangs_up_every_call_and_keeps_what_was_recorded(tmp_path):
    with (
        live.agent(tmp_path, *SHORT_AGENT) as agent,
        start_run(tmp_path, agent.sip, "--repeat", "5", "--concurrency", "2") as run,
    ):
        wait_for(lambda: len(live.recorded_seconds(tmp_path)) == 2 and min(live.recorded_seconds(tmp_path)) > 1)
        run.send_signal(signal.SIGINT)
        result = json.loads(run.communicate(timeout=60)[0])
        assert (agent.count("incoming call"), agent.count("remote_hung_up")) == (2, 2)
    assert (run.returncode, result["status"], result["verdict"]) == (3, "cancelled", "inconclusive")
    assert [call["end_reason"] for call in result["calls"]] == ["cancelled"] * 2
    for call in result["calls"]:
        channels, rate = read_wav(tmp_path / "out" / call["recording"])
        assert len(channels) * 1000 / rate == call["duration_ms"] > 1000


@pytest.mark.parametrize("transport", ["sip", "ws"])
def test_an_agent_that_dies_mid_call_is_an_error_and_not_a_slow_reply(tmp_path, transport):
    with live.agent(tmp_path, *SHORT_AGENT) as agent, start_run(tmp_path, getattr(agent, transport)) as run:
        wait_for(lambda: max(live.recorded_seconds(tmp_path), default=0) > 1)
        agent.process.kill()
        result = json.loads(run.communicate(timeout=100)[0])
    assert (run.returncode, result["calls"][0]["end_reason"]) == (3, "connection_lost")


def test_the_backend_gets_the_same_signed_message_until_it_takes_it(tmp_path):
    with live.agent(tmp_path, *SHORT_AGENT) as agent, live.backend([302], b'{"scores": {"csat": 4}}') as backend:
        write_config(tmp_path, {}, backend.url)
        code, result = run_json(tmp_path, ONE_LINE, agent.sip)
    (call,) = result["calls"]
    assert (code, call["backend_scores"], call["deliveries"]["scores"]["attempts"]) == (0, {"csat": 4}, 2)
    (first_headers, _), (headers, body) = backend.received
    assert first_headers["webhook-id"] == headers["webhook-id"]
    data = Webhook(live.SECRET).verify(body, headers)["data"]
    assert (data["run_id"], data["call"]["samples"]) == (result["id"], call["samples"])
    assert base64.b64decode(data["recording"]["wav_base64"]) == (tmp_path / "out" / call["recording"]).read_bytes()


def test_a_failed_delivery_is_reported_and_can_be_sent_again_from_the_folder(tmp_path):
    with live.backend([410, 410]) as backend:
        write_config(tmp_path, {}, backend.url)
        arguments = ["smoke", "--target", f"sip:a@127.0.0.1:{live.free_port()}", "--out", "out", "--no-transcribe"]
        done = ringtest("run", *arguments, cwd=tmp_path)
        codes = [ringtest("deliver", "out", cwd=tmp_path).returncode for _ in range(3)]
    assert ("did not get 1 of 1 calls: HTTP 410" in done.stdout, "ringtest deliver out" in done.stdout) == (True, True)
    assert (codes, len(backend.received), len({each["webhook-id"] for each, _ in backend.received})) == (
        [3, 0, 0],
        3,
        1,
    )


def test_a_run_waits_for_a_vendors_score_but_no_longer_than_score_timeout(tmp_path):
    scenario = ONE_LINE | {
        "thresholds": {"backend.Instruction Follow": "min>=4", "backend.CSAT": "min>=4"},
        "retries": 3,
    }

    def never_done(request):
        reply = receivers.cekura(request)
        return reply if request.method == "POST" else reply | {"status": "evaluating"}

    with live.agent(tmp_path, *SHORT_AGENT) as agent, receivers.receiver(never_done) as cekura:
        write_config(
            tmp_path, {}, backends={"qa": {"kind": "cekura", "api_key": "k", "agent": 1, "base_url": cekura.url}}
        )
        path = write_scenario(tmp_path, scenario | {"score_timeout": "2s"})
        done = ringtest("run", path, "--target", agent.sip, "--json", cwd=tmp_path)
    verdicts = [each["verdict"] for each in json.loads(done.stdout)["thresholds"]]
    assert (done.returncode, verdicts) == (3, ["pass", "inconclusive"])


def test_check_counts_calls_and_reports_every_bad_file(tmp_path):
    write_scenario(tmp_path / "scenarios", ONE_LINE)
    done = ringtest("check", "--repeat", 3, cwd=tmp_path)
    assert (done.returncode, "3 calls, about" in done.stdout) == (0, True)
    write_scenario(tmp_path / "scenarios", {"steps": [{"wait": 3}]}, "bare")
    write_scenario(tmp_path / "scenarios", {"steps": []}, "empty")
    done = ringtest("check", cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 2)


def test_the_demo_passes_the_healthy_agent_and_catches_the_faulty_one(tmp_path):
    done = ringtest("demo", "--out", tmp_path)
    verdicts = [json.loads((tmp_path / case / "result.json").read_text())["verdict"] for case in ("healthy", "faulty")]
    assert (done.returncode, verdicts) == (0, ["pass", "fail"]), done.stdout


def test_a_killed_run_hangs_up_and_leaves_a_folder_that_every_command_opens(tmp_path):
    outcome = kill_in_a_run(tmp_path, "run", seed=0)
    assert (outcome.problems, outcome.dials > 0) == ([], True)
