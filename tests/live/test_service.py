"""`ringtest serve` as a process, with real calls and a real backend on loopback."""

import base64
import io
from urllib.parse import urlsplit

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from simulator.service.tables import metadata
from sqlalchemy import create_engine
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from simulator.service.store import Store
from tests.far_ends.targets import far_ends, target
from tests.support import live
from tests.support.live import ONE_LINE, SHORT_AGENT, ringtest, wait_for, write_config, write_scenario
from tests.support.sound import read_wav, snr_db, speech, write_wav
from tests.support.virtual import INTERRUPT, SAY

LONG_CALL = {"steps": [{"say": "Good morning."}, {"wait": "3s"}], "turn_gap": "600ms"}


def test_a_posted_run_reaches_the_backend_with_cafe_noise_a_timed_barge_in_and_a_valid_signature(tmp_path):
    scenario = {"persona": "cafe-regular", "steps": [SAY, INTERRUPT | {"after": "1.2s"}]}
    with live.agent(tmp_path) as agent, live.backend(reply=b'{"scores": {"csat": 4.5}}') as backend:
        write_config(tmp_path, {"local": agent.sip}, backend.url)
        with live.service(tmp_path, token="hush-hush") as service:
            run = service.finished_run(service.start_run(target="local", scenarios=[scenario], seed=7, transcribe=True))
            (call,) = run["calls"]
            _, recording = service.request(f"/v1/runs/{run['id']}/{call['recording']}")
            _, ladder = service.request(f"/v1/runs/{run['id']}/calls/{call['id']}/sip.txt")
            _, metrics = service.request("/metrics")
    assert (run["verdict"], call["backend_scores"]) == ("pass", {"csat": 4.5}), call["findings"]
    ((headers, body),) = backend.received
    message = Webhook(live.SECRET).verify(body, headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(live.SECRET).verify(body.replace(b'"pass"', b'"fail"'), headers)
    assert (message["type"], message["data"]["run_id"]) == ("call.finished", run["id"])
    assert base64.b64decode(message["data"]["recording"]["wav_base64"]) == recording
    say, interrupt = message["data"]["call"]["events"]
    reply_ms = next(speech["start_ms"] for speech in call["agent_speech"] if speech["start_ms"] > say["end_ms"])
    assert (interrupt["outcome"], interrupt["start_ms"]) == ("yielded", pytest.approx(reply_ms + 1200, abs=100))
    assert f"X-Ringtest-Run: {run['id']}\n" in ladder.decode()
    channels, rate = read_wav(io.BytesIO(recording))
    lines = [(event["start_ms"], event["end_ms"]) for event in (say, interrupt)]
    assert snr_db(channels[:, 0], rate, lines) == pytest.approx(15, abs=1)
    assert "booking line" in " ".join(speech["text"] for speech in message["data"]["call"]["agent_speech"])
    assert b"# HELP ringtest_loudness_db The active level" in metrics
    assert b'ringtest_runs_total{target="local",verdict="pass"} 1.0' in metrics
    log = (tmp_path / "service.log").read_text()
    assert "hush-hush" not in log
    assert live.SECRET.removeprefix("whsec_") not in log


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A service whose only target is down."""
    folder = tmp_path_factory.mktemp("idle")
    write_config(folder, {"down": f"sip:agent@127.0.0.1:{live.free_port()}"})
    write_scenario(folder / "scenarios", ONE_LINE)
    write_scenario(folder, ONE_LINE, "private")
    write_wav(folder / "private.wav", speech("Hello."))
    with live.service(folder, token="token") as service:
        yield service


def test_the_token_guards_all_but_the_probes(idle):
    wrong = {"Authorization": "Bearer nope"}
    statuses = [idle.request(path, headers=wrong)[0] for path in ("/healthz", "/readyz", "/metrics", "/v1/runs/x")]
    assert statuses == [200, 200, 401, 401]
    assert idle.request("/v1/runs", {"target": "down", "scenarios": ["call"]}, wrong)[0] == 401
    assert idle.request("/v1/runs/x")[0] == 404


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"target": "sip:someone@127.0.0.1:9"}, "target"),
        ({"target": "dwon"}, "target"),
        ({"scenarios": ["../private.json"]}, "scenarios[0]"),
        ({"scenarios": ["private.json"]}, "scenarios[0]"),
        ({"scenarios": [{"steps": [{"say": "Hi.", "audio": "../private.wav"}]}]}, "scenarios[0].steps[0].audio"),
        ({"scenarios": [{"steps": [{"wait": 3}]}]}, "scenarios[0].steps[0].wait"),
        ({"repeat": 100_001}, "repeat"),
        ({"thresholds": {"stop_latency": "max<1"}}, "thresholds.stop_latency"),
    ],
)
def test_a_request_is_confined_and_its_problem_names_the_field(idle, change, field):
    status, problem = idle.request("/v1/runs", {"target": "down", "scenarios": ["call"]} | change)
    assert (status, problem["status"], problem["errors"][0]["field"]) == (422, 422, field)


def test_an_idempotency_key_starts_one_run(idle):
    body, key = {"target": "down", "scenarios": ["call"]}, {"Idempotency-Key": "build-17"}
    (_, first), (_, again) = (idle.request("/v1/runs", body, key) for _ in range(2))
    assert first["id"] == again["id"]
    assert idle.request("/v1/runs", body | {"repeat": 2}, key)[0] == 409
    run = idle.finished_run(first["id"])
    assert (run["verdict"], [call["end_reason"] for call in run["calls"]]) == ("error", ["unreachable"])


def test_with_no_token_it_serves_only_this_machine_and_one_service_owns_a_folder(tmp_path):
    with live.service(tmp_path) as service:
        assert service.request("/metrics")[0] == 200
        assert service.request("/metrics", headers={"Origin": "https://elsewhere.example"})[0] == 403
        second = ringtest("serve", "--port", 0, cwd=tmp_path)
    assert (second.returncode, "another ringtest service" in second.stderr) == (2, True)
    exposed = ringtest("serve", "--host", "0.0.0.0", cwd=tmp_path)
    assert (exposed.returncode, "RINGTEST_API_TOKEN" in exposed.stderr) == (2, True)


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_restart_never_dials_a_call_twice_and_finishes_the_run(tmp_path, how):
    with live.agent(tmp_path, *SHORT_AGENT) as agent:
        write_config(tmp_path, {"local": agent.sip})
        with live.service(tmp_path) as service:
            run_id = service.start_run(target="local", scenarios=[LONG_CALL], repeat=2)
            wait_for(lambda: max(live.recorded_seconds(tmp_path), default=0) > 1)
            getattr(service.process, how)()
            service.process.wait(30)
        with live.service(tmp_path) as service:
            run = service.finished_run(run_id)
        assert agent.count("incoming call") == 2
    lost, whole = run["calls"]
    assert (run["verdict"], lost["end_reason"], whole["verdict"]) == ("error", "worker_lost", "pass")
    assert lost["duration_ms"] > 1000


def test_a_delivery_outlives_a_restart_and_links_to_the_recording(tmp_path):
    port, backend_port = (live.free_port(live.TCP) for _ in range(2))
    with live.agent(tmp_path, *SHORT_AGENT) as agent:
        public = {"public_url": f"http://127.0.0.1:{port}"}
        write_config(tmp_path, {"local": agent.sip}, f"http://127.0.0.1:{backend_port}/calls", service=public)
        with live.service(tmp_path, "token", port) as service:
            run = service.finished_run(service.start_run(target="local", scenarios=[ONE_LINE]))
    assert run["calls"][0]["deliveries"]["scores"]["status"] == "retrying"
    with live.backend(port=backend_port) as backend, live.service(tmp_path, "token", port) as service:
        headers, body = wait_for(lambda: backend.received)[0]
        link = urlsplit(Webhook(live.SECRET).verify(body, headers)["data"]["recording"]["url"])
        no_token = {"Authorization": ""}
        status, recording = service.request(f"{link.path}?{link.query}", headers=no_token)
        assert (status, recording[:4]) == (200, b"RIFF")
        assert service.request(f"/v1/runs/{run['id']}?{link.query}", headers=no_token)[0] == 403


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    with create_engine(Store(tmp_path / "ringtest.db").url).connect() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection, opts={"version_table": "ringtest_version"}), metadata
            )
            == []
        )


def test_twilio_reaches_a_phone_call_through_the_services_own_port_with_no_token(tmp_path):
    twilio_port, port = live.free_port(live.TCP), live.free_port(live.TCP)
    phone = {
        name: value
        for name, value in target("tel", "healthy", twilio_port).items()
        if name not in ("bind", "public_url")
    }
    write_config(tmp_path, {"phone": phone}, service={"public_url": f"http://127.0.0.1:{port}"})
    with far_ends(tmp_path, twilio_port), live.service(tmp_path, "token", port) as service:
        run = service.finished_run(
            service.start_run(target="phone", scenarios=[ONE_LINE | {"steps": [{"wait": "100ms"}]}])
        )
        assert service.request("/twilio/unknown/stream")[0] == 404
    (call,) = run["calls"]
    assert (call["end_reason"], len(call["agent_speech"]) > 0) == ("caller_hung_up", True), call["findings"]
    assert "hush-" not in (tmp_path / "service.log").read_text()
