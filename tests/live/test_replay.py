"""`ringtest replay --target`, and POST /v1/replays."""

import pytest

from tests.support import live
from tests.support.live import SHORT_AGENT, ringtest, write_config
from tests.support.replays import recorded


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with live.agent(tmp_path_factory.mktemp("agent"), *SHORT_AGENT) as running:
        yield running


@pytest.fixture(scope="module")
def slow_call(tmp_path_factory):
    settings = {"greeting": "Hello there.", "replies": ("Very well then.",), "response_ms": 3000}
    return recorded(tmp_path_factory.mktemp("call"), [{"say": "Good morning to you."}], agent=settings)[1]


def test_with_a_target_it_shows_the_old_call_beside_the_new(tmp_path, agent, slow_call):
    options = ["--agent-channel", "right", "--no-transcribe", "--target", agent.sip]
    done = ringtest("replay", slow_call, "--out", "out", *options, cwd=tmp_path, env={"COLUMNS": "160"})
    row = next(line for line in done.stdout.splitlines() if "say: " in line)
    assert (done.returncode, row.count("answered after"), "after 3.0" in row) == (0, 2, True)


def form(**parts):
    body = b"".join(
        f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode() + value + b"\r\n"
        for name, value in parts.items()
    )
    return body + b"--cut--\r\n", {"Content-Type": "multipart/form-data; boundary=cut"}


def test_an_upload_is_stored_as_a_scenario_that_a_run_can_name(tmp_path, agent, slow_call):
    write_config(tmp_path, {"it": agent.sip})
    audio, options = slow_call.read_bytes(), {"agent_channel": b"right", "transcribe": b"false"}
    with live.service(tmp_path) as service:
        status, made = service.request("/v1/replays", *form(recording=audio, name=b"slow", **options))
        assert (status, made["original_verdict"], "max<2500" in made["scenario"]) == (201, "fail", True)
        run = service.finished_run(service.start_run(target="it", scenarios=["slow"]))
        assert (run["verdict"], run["thresholds"][0]["metric"]) == ("pass", "response_latency_ms")
        refusals = [
            service.request("/v1/replays?name=slow", audio),
            service.request("/v1/replays?name=smoke", audio),
            service.request("/v1/replays?name=../up", audio),
            service.request("/v1/replays?url=http://127.0.0.1:9/", audio),
            service.request("/v1/replays", *form(recording=b"http://127.0.0.1:9/call.wav")),
        ]
        assert [(status, body["errors"][0]["field"]) for status, body in refusals] == [
            (409, "name"),
            (409, "name"),
            (422, "name"),
            (422, "url"),
            (422, "recording"),
        ]
        assert [each.name for each in (tmp_path / "ringtest-data/replays").iterdir()] == ["slow"]
        assert service.request("/v1/replays/slow", method="DELETE")[0] == 204
        assert service.request("/v1/replays/slow")[0] == 404
