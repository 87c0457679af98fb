"""A dialogue with hooks, a secret and a param, through the service and on the command line."""

import base64
import json

import pytest
from standardwebhooks.webhooks import Webhook

import simulator
from tests.support import live
from tests.support.leaks import files_holding, holds
from tests.support.live import ONE_LINE, SECRET, backend, free_port, run_json, write_config
from tests.support.vendor import completion, vendor

PIN = "7395"
AGENT = ["--greeting", "Please tell me your PIN.", "--reply", "I have 7 3 9 5. Your refill is confirmed."]
UNTIL = {"until": {"contains": "confirmed"}}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with live.agent(tmp_path_factory.mktemp("agent"), *AGENT) as running:
        yield running


def hooks_at(**servers):
    return {name: {"url": server.url, "secret": SECRET} for name, server in servers.items()}


def test_confirmed_with_nothing_behind_it_fails_and_the_pin_is_in_no_file_log_or_delivery(tmp_path, agent):
    rule = {"when": {"contains": "PIN"}, "say": "For {{name}} it is {{secrets.pin | digits}}."}
    scenario = {"setup": "reset", "steps": [{"respond": [rule], **UNTIL}], "verify": "landed"}
    address, port = agent.sip.rsplit(":", 1)
    target = {"url": address + ":{{port}}", "params": {"port": r"\d+"}, "secrets": {"pin": PIN}}
    with (
        backend(reply=b'{"vars": {"name": "Sam"}}') as reset,
        backend(reply=b'{"pass": false, "message": "No refill for PIN 7395."}') as landed,
        backend() as scores,
    ):
        write_config(tmp_path, {"it": target}, scores.url, hooks=hooks_at(reset=reset, landed=landed))
        with live.service(tmp_path) as service:
            run = service.finished_run(service.start_run(target="it", scenarios=[scenario], vars={"port": int(port)}))
    (call,) = run["calls"]
    assert [(event["text"], event["outcome"]) for event in call["events"]] == [
        ("For Sam it is ***.", "answered"),
        ("contains: confirmed", "met"),
    ]
    assert (run["verdict"], call["verified"]["message"]) == ("fail", "No refill for PIN ***.")
    asked = [Webhook(SECRET).verify(body, headers) for headers, body in reset.received + landed.received]
    assert [(each["type"], each["data"]["vars"]) for each in asked] == [
        ("call.setup", {"port": port}),
        ("call.verify", {"port": port, "name": "Sam"}),
    ]
    assert files_holding(tmp_path, PIN) == ["ringtest.yaml"]
    folder, delivered = tmp_path / "ringtest-data/runs" / run["id"], json.loads(scores.received[0][1])["data"]
    assert not holds(json.dumps(delivered["call"]).encode(), PIN)
    assert base64.b64decode(delivered["recording"]["wav_base64"]) == (folder / call["recording"]).read_bytes()
    assert not list(folder.rglob("*.sealed"))
    again = simulator.score(folder, out=tmp_path / "again")
    assert (again.verdict, again.model_dump(mode="json")["metrics"]) == ("fail", run["metrics"])


def test_an_improvised_call_leaves_its_rules_and_a_hook_that_fails_is_an_error(tmp_path, agent):
    scenario = {"steps": [{"improvise": "Get a refill.", **UNTIL}], "verify": "landed"}
    with vendor(completion("I do not have one.")) as model, backend([500]) as landed:
        write_config(tmp_path, {}, improviser={"url": model.url, "model": "m"}, hooks=hooks_at(landed=landed))
        code, result = run_json(tmp_path, scenario, agent.ws)
    (call,) = result["calls"]
    assert (code, call["verdict"], call["events"][-1]["outcome"]) == (3, "error", "met")
    assert [finding["message"] for finding in call["findings"]] == ['The verify hook "landed" got HTTP 500.']
    assert "say: I do not have one." in (tmp_path / "out" / call["saved_scenario"]).read_text()


def test_nothing_is_dialled_if_setup_fails_or_leaves_a_variable_without_a_value(tmp_path, agent):
    with backend([503]) as reset:
        write_config(tmp_path, {}, hooks=hooks_at(reset=reset))
        code, result = run_json(tmp_path, {"setup": "reset", "steps": [{"dtmf": "{{rx}}"}]}, agent.sip, "--repeat", 2)
    messages = [call["findings"][0]["message"] for call in result["calls"]]
    assert (code, live.recorded_seconds(tmp_path)) == (3, [])
    assert ("HTTP 503" in messages[0], '"rx" has no value' in messages[1]) == (True, True)


def test_a_target_is_dialled_until_it_is_ready_and_a_refusal_is_not_waited_out(tmp_path):
    with backend([503, 403]) as server:
        write_config(tmp_path, {"it": {"url": f"whip+{server.url}", "ready_timeout": "60s"}})
        code, result = run_json(tmp_path, ONE_LINE, "it")
    assert (code, len(server.received), "HTTP 403" in result["calls"][0]["findings"][0]["message"]) == (3, 2, True)


def test_a_target_that_never_comes_up_is_an_error_after_its_ready_timeout(tmp_path):
    write_config(tmp_path, {"it": {"url": f"sip:agent@127.0.0.1:{free_port()}", "ready_timeout": "1s"}})
    code, result = run_json(tmp_path, ONE_LINE, "it")
    assert (code, '"ready_timeout"' in result["calls"][0]["findings"][0]["message"]) == (3, True)
