"""A secret in every place that can hold one, through the real service."""

import json
import re
import sqlite3
from contextlib import closing

from tests.support import live
from tests.support.live import SECRET, backend, write_config

PIN = "7395"
AGENT = ["--greeting", "Hello, how can I help?", "--reply", "It starts with seventy three, and ends in ninety five."]
REFUSAL = b"No PIN seven three nine five, ['7', '3', '9', '5'] or 7%203%209%205 here"
# An id, a time or a port holds any digits now and then, so they must stand alone.
TELLS = re.compile(r"(?i)seven|ninety|(?<![\w.:-])7(\W|%20){0,4}3(\W|%20){0,4}9(\W|%20){0,4}5\b|(with|in) (73|95)\b")


def rows_in(database):
    with closing(sqlite3.connect(database)) as connection:
        return "\n".join(connection.iterdump())


def test_no_row_file_log_reply_or_delivery_holds_a_secret_that_the_call_still_says(tmp_path):
    steps = [{"dtmf": "{{code}}#"}, {"expect": {"not_contains": "ends in"}}]
    scenario = {"matrix": {"code": [PIN]}, "steps": steps, "verify": "landed", "turn_gap": "800ms"}
    typed = {"setup": "reset", "vars": {"code": PIN}, "steps": [{"say": "Mine is 73-95, or {{code}}."}]}
    reply = json.dumps({"pass": False, "message": REFUSAL.decode()}).encode()
    with (
        live.agent(tmp_path, *AGENT) as agent,
        backend([403], reply) as refuses,
        backend(reply=reply) as hooks,
        backend() as scores,
    ):
        targets = {
            "it": {"url": agent.sip.replace("sip:", "sip:{{user}}"), "params": {"user": r"\w+"}},
            "shut": {"url": f"whip+{refuses.url}"},
        }
        named = {name: {"url": hooks.url, "secret": SECRET} for name in ("reset", "landed")}
        with_secrets = {name: each | {"secrets": {"pin": PIN}} for name, each in targets.items()}
        monitor = {"cron": "@yearly", "target": "shut", "scenarios": [typed]}
        write_config(tmp_path, with_secrets, scores.url, hooks=named, schedules={"monitor": monitor})
        with live.service(tmp_path) as service:
            given = {"target": "it", "scenarios": [scenario], "vars": {"user": f"{PIN}_"}, "labels": {"pin": PIN}}
            runs = [service.finished_run(service.start_run(**given))]
            runs.append(service.finished_run(service.start_run(target="shut", scenarios=[typed])))
            status, refusal = service.request("/v1/schedules/another", monitor, method="PUT")
            assert (status, "which would be stored" in str(refusal)) == (422, True)
            paths = ["/v1/runs", "/metrics", "/v1/schedules"]
            for run in runs:
                files = ["", "/junit.xml", "/report.html", f"/calls/{run['calls'][0]['id']}/tape.json"]
                paths += [f"/v1/runs/{run['id']}{each}" for each in files]
            stored = {path: str(service.get(path)) for path in paths}
            live.wait_for(lambda: scores.received)
    (call,), (refused,) = (run["calls"] for run in runs)
    assert "".join(re.findall(r"\bkey=(.)", (tmp_path / "agent.log").read_text())) == f"{PIN}#"
    assert (call["verdict"], call["params"]) == ("fail", {"code": "{{secrets.pin}}"})
    assert ("how can I help" in call["agent_speech"][0]["text"], call["agent_speech"][-1]["text"]) == (True, "***")
    assert "No PIN ***" in call["verified"]["message"]
    assert "No PIN ***" in refused["findings"][0]["message"]
    data = tmp_path / "ringtest-data"
    stored |= {"log": service.log.read_text(), "hooks": str([body for _, body in hooks.received])}
    stored |= {"deliveries": re.sub(r'"wav_base64": ?"[^"]*"', "", str([body for _, body in scores.received]))}
    stored |= {"rows": "".join(map(rows_in, data.glob("*.db")))}
    stored |= {str(file): file.read_text() for file in data.rglob("*") if file.suffix in (".json", ".txt", ".yaml")}
    assert all("{{secrets.pin}}" in stored[name] for name in ("rows", "hooks", "deliveries"))
    assert {name: found[0] for name, text in stored.items() if (found := TELLS.search(text))} == {}
    assert all(map(TELLS.search, [*REFUSAL.decode().split(" or "), AGENT[-1], json.dumps(given), json.dumps(typed)]))
