"""Calls through the transport that docs/plugins.md shows, and through faulty versions of it."""

import json

import pytest

from tests.support import live
from tests.support.live import ONE_LINE, SHORT_AGENT, ringtest, write_config, write_scenario
from tests.support.plugins import ACME, install_transport

KEY = "hush-key-of-acme"
DIAL = "async def dial(target, dialling):\n"


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with live.agent(tmp_path_factory.mktemp("agent"), *SHORT_AGENT) as agent:
        yield agent


def run(folder, source, url):
    options = install_transport(folder, source)
    options["env"]["ACME_API_KEY"] = KEY
    flags = ["--target", f"acme+{url}", "--json", "--out", "out", "--no-transcribe"]
    done = ringtest("run", write_scenario(folder, ONE_LINE), *flags, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["calls"][0], done.stderr


def holding_a_secret(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    assert files
    return [file for file in files if b"hush-" in file.read_bytes()]


def test_a_call_passes_and_keeps_no_credential(tmp_path, agent):
    quoting = ACME.replace("import Audio", "import Note, Audio").replace("Acme(target.region)", "Acme(headers)")
    quoting = quoting.replace("yield self.pcm_in", "yield Note('error', str(self.region)); yield self.pcm_in")
    call, _ = run(tmp_path, quoting, f"{agent.ws}?token=hush-in-the-url")
    assert (call["verdict"], call["end_reason"]) == ("pass", "caller_hung_up"), call["findings"]
    assert "{'X-Api-Key': '***'}" in next(tmp_path.glob("out/**/tape.json")).read_text()
    assert holding_a_secret(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (DIAL, DIAL + "    raise ValueError('hush-token')\n", "acme-kit failed: ValueError at acme_kit.py:"),
        (DIAL, DIAL + "    return None\n", "acme-kit gave no Leg"),
        ("dial=dial", "dial='acme_gone:dial'", "acme-kit failed: No module named 'acme_gone'"),
        ("Acme(target.region)", "Acme(lambda: 1)", "acme-kit gave no Leg that can be pickled"),
        ("self.region}", "self.regoin}", "acme-kit failed: AttributeError at acme_kit.py:"),
        ("(__name__,)", "('acme_gone',)", 'It was running the transport "acme" of the package acme-kit'),
        ("    def opening", "    def audio(self, pcm): 1 / 0\n    def opening", "media process died. It was running"),
    ],
    ids=["raises", "no-leg", "no-dial", "not-picklable", "connect", "no-module", "send"],
)
def test_a_bug_in_it_is_an_error_that_names_its_package(tmp_path, agent, old, new, message):
    assert old in ACME
    call, _ = run(tmp_path, ACME.replace(old, new), agent.ws)
    assert (call["verdict"], holding_a_secret(tmp_path / "out")) == ("error", [])
    assert message in call["findings"][0]["message"]


def test_the_service_calls_its_target(tmp_path, agent, monkeypatch):
    for name, value in (install_transport(tmp_path)["env"] | {"ACME_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    write_config(tmp_path, {"theirs": {"url": f"acme+{agent.ws}", "region": "us"}})
    with live.service(tmp_path, options=["--data", "data"]) as service:
        (call,) = service.finished_run(service.start_run(target="theirs", scenarios=[ONE_LINE]))["calls"]
    assert (call["verdict"], call["end_reason"]) == ("pass", "caller_hung_up"), call["findings"]
    assert (holding_a_secret(tmp_path / "data"), KEY in service.log.read_text()) == ([], False)
