"""`ringtest serve` as a process, with real calls and a real backend on loopback."""

import base64
import io

import pytest
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.support import live
from tests.support.live import write_config
from tests.support.sound import read_wav, snr_db
from tests.support.virtual import INTERRUPT, SAY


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
