"""What each backend is sent, and what its scores do to a verdict."""

import asyncio
import io
import wave
from datetime import datetime, timedelta

import numpy as np
import pytest

from simulator.backends.delivery import deliver, look_for_scores
from simulator.backends.finished_call import FinishedCall
from simulator.runs.results.backend_scores import may_yet_get_a_score
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import Delivery
from simulator.scoring.records import Event, Speech
from simulator.spec.config.backends import BACKEND_KINDS
from tests.support import receivers
from tests.support.live import SECRET
from tests.support.receivers import receiver
from tests.support.results import call, plan_of
from tests.support.sound import read_wav

LINK = "https://ringtest.example.com/recording.wav?signature=1"
OPTIONS = {"roark": {}, "coval": {"metrics": {"polite": "m1"}}, "cekura": {"agent": 4, "metrics": [1, 2]}}


def finished(link=LINK, words="Hello there.", **changes):
    wav = io.BytesIO()
    with wave.open(wav, "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(np.tile(np.array([8192, -16384], "<i2"), 48_000).tobytes())
    said = Event(step=0, kind="say", text="Friday [pause 1s] please.", start_ms=2500.4, end_ms=4000)
    pressed = Event(step=1, kind="dtmf", text="12#", start_ms=5000, end_ms=5500)
    heard = [Speech(start_ms=500, end_ms=1500, text=words)]
    placed = call(recording="calls/r-1/recording.wav", duration_ms=6000, agent_speech=heard)
    placed = placed.model_copy(update={"events": [said, pressed], **changes})
    return FinishedCall("r", "prod", placed, lambda limit: wav.getvalue(), link, {"commit": "abc"}, "sip")


def exchange(kind, answer, sent=None):
    async def deliver_and_fetch():
        outcome = await deliver("it", backend, sent or finished(), Delivery())
        return await look_for_scores(backend, outcome.delivery) if outcome.delivery.awaits_scores else outcome

    with receiver(answer) as server:
        options = {"url": server.url, "secret": SECRET}
        if kind != "webhook":
            options = {"base_url": server.url, "api_key": "hush-key", **OPTIONS[kind]}
        backend = BACKEND_KINDS[kind](kind=kind, **options)
        return asyncio.run(deliver_and_fetch()), server.requests


def test_roark_gets_a_link_and_milliseconds_and_only_scores_of_the_agents_whole_call_are_kept():
    (delivery, _), (post, _) = exchange("roark", receivers.roark)
    assert (post.path, post.headers["Authorization"]) == ("/v1/call", "Bearer hush-key")
    assert [post.body[key] for key in ("recordingUrl", "interfaceType", "externalId")] == [LINK, "PHONE", "r-1"]
    assert post.body["transcript"] == [
        {"role": "AGENT", "text": "Hello there.", "startOffsetMs": 500, "endOffsetMs": 1500},
        {"role": "CUSTOMER", "text": "Friday please.", "startOffsetMs": 2500, "endOffsetMs": 4000},
    ]
    assert delivery.scores == {"resolved": 1, "talk_share": 0.7}


@pytest.mark.parametrize(
    ("name", "waits", "warning"),
    [
        ("refund", False, '. For 1, backend "it" says that it does not apply to the call.'),
        ("it.lost", False, '. For 1, backend "it" says that it failed to compute.'),
        ("mood", False, '. For 1, backend "it" says that its value is not a number.'),
        ("pace", True, " in time. These came: resolved, talk_share."),  # only the caller's half is finished
        ("unlisted", True, " in time. These came: resolved, talk_share."),
    ],
)
def test_a_run_does_not_wait_for_a_metric_that_roark_finished_with_no_number(name, waits, warning):
    (delivery, _), _ = exchange("roark", receivers.roark)
    made, metric = call(), f"backend.{name}"
    made.note_delivery("it", delivery)
    result = conclude(plan_of(1, {metric: "max<1"}), [made])
    assert (may_yet_get_a_score([metric], made.deliveries), result.verdict) == (waits, "inconclusive")
    assert f"1 of 1 calls got no {metric}{warning}" in result.warnings


def test_coval_gets_the_agent_on_channel_0_and_seconds_and_its_bucket_gets_no_key():
    (delivery, _), (ask, put, submit, *_) = exchange("coval", receivers.coval)
    assert (ask.headers["x-api-key"], put.headers["x-api-key"]) == ("hush-key", None)
    assert ask.body["expected_size_bytes"] == len(put.body)
    assert read_wav(io.BytesIO(put.body))[0][0] == pytest.approx([-0.5, 0.25])
    assert submit.body["transcript"][0] == {
        "role": "assistant",
        "content": "Hello there.",
        "start_time": 0.5,
        "end_time": 1.5,
    }
    assert (submit.body["upload_id"], submit.body["metrics"]) == ("upl_1", ["m1"])
    assert (delivery.scores, delivery.awaits_scores) == ({"polite": 1, "m2": 1.5}, False)


def test_a_call_that_coval_failed_to_score_says_so():
    def coval(request):
        is_the_call = request.path == "/conversations/uploaded/c1"
        return {"uploaded_conversation": {"status": "FAILED"}} if is_the_call else receivers.coval(request)

    (delivery, _), _ = exchange("coval", coval)
    assert (delivery.awaits_scores, delivery.error) == (False, "Coval did not finish scoring it: its status is FAILED")


def test_cekura_gets_its_own_roles_and_seconds():
    (delivery, _), (post, _) = exchange("cekura", receivers.cekura)
    assert (post.headers["X-CEKURA-API-KEY"], post.body["agent"], post.body["metric_ids"]) == ("hush-key", 4, "1,2")
    assert [(each["role"], each["end_time"]) for each in post.body["transcript_json"]] == [
        ("Main Agent", 1.5),
        ("Testing Agent", 4),
    ]
    assert (post.body["voice_recording_url"], delivery.scores) == (LINK, {"Instruction Follow": 5})


def test_cekura_is_told_the_agents_channel_and_when_the_call_was_and_its_labels():
    sent = finished()
    _, (post, _) = exchange("cekura", receivers.cekura, sent)
    assert (post.body["main_agent_channel_index"], post.body["metadata"]["commit"]) == (1, "abc")
    assert datetime.fromisoformat(post.body["timestamp"]) == sent.call.ended_at - timedelta(seconds=6)


@pytest.mark.parametrize(
    ("metrics", "said", "waits", "unscored", "error"),
    [
        ([], None, True, [], None),
        ([{"name": "Refund", "score": None}, {"name": "Mood", "enum": "calm"}], None, False, ["Refund", "Mood"], None),
        ([], "No audio for hush-key", False, [], "Cekura reports an error: No audio for ***"),
    ],
)
def test_a_call_that_cekura_finished_with_no_number_is_not_waited_for(metrics, said, waits, unscored, error):
    log = {"id": 17, "status": "failure", "evaluation": {"metrics": metrics}, "error_message": said}
    (delivery, _), _ = exchange("cekura", lambda _: log)
    assert (delivery.awaits_scores, list(delivery.unscored), delivery.error) == (waits, unscored, error)


@pytest.mark.parametrize(("status", "may_give_more"), [("reviewed_failure", False), ("evaluating", True), (None, True)])
def test_cekura_is_asked_for_scores_until_it_says_how_the_call_came_out(status, may_give_more):
    def cekura(request):
        reply = receivers.cekura(request)
        return reply | {"status": status} if request.method == "GET" else reply

    (delivery, _), _ = exchange("cekura", cekura)
    assert (delivery.scores, delivery.awaits_scores) == ({"Instruction Follow": 5}, may_give_more)


def test_a_call_that_was_not_transcribed_goes_with_no_transcript_and_not_with_the_callers_half():
    _, (post, _) = exchange("roark", receivers.roark, finished(words=None))
    assert "transcript" not in post.body


@pytest.mark.parametrize(
    ("kind", "sent", "status", "words"),
    [
        ("roark", {"link": None}, "failed", "public_url"),
        ("cekura", {"link": None, "words": None}, "failed", "--no-transcribe"),
        ("coval", {"duration_ms": 4900}, "skipped", "under 5 s"),
        *((kind, {"recording": None}, "skipped", "not connected") for kind in OPTIONS),
    ],
)
def test_what_a_vendor_cannot_take_is_not_sent_and_says_why(kind, sent, status, words):
    (delivery, _), requests = exchange(kind, getattr(receivers, kind), finished(**sent))
    assert (delivery.status, words in delivery.error, requests) == (status, True, [])


@pytest.mark.parametrize(
    ("kind", "reply", "status", "wait_s", "error"),
    [
        ("webhook", (429, {}, {"Retry-After": 120}), "retrying", 120, "HTTP 429"),
        ("webhook", (400, {}), "retrying", 0, "HTTP 400"),
        ("webhook", (410, {}), "failed", 0, "HTTP 410"),
        ("webhook", (307, {}, {"Location": "/elsewhere"}), "retrying", 0, "HTTP 307"),
        ("roark", (401, {"message": "Bad key hush-key"}), "retrying", 0, "HTTP 401: Bad key ***"),
        ("roark", (422, {"message": "No such agent"}), "failed", 0, "HTTP 422: No such agent"),
        ("cekura", (400, {"agent": ["No such agent."]}), "failed", 0, "HTTP 400: (agent: No such agent.)"),
        ("roark", {"data": {"id": "../../admin"}}, "failed", 0, 'the reply has no "data.id"'),
    ],
)
def test_a_refusal_is_tried_again_unless_it_is_final(kind, reply, status, wait_s, error):
    (delivery, retry_after_s), requests = exchange(kind, lambda _: reply)
    assert (delivery.status, retry_after_s, delivery.error, len(requests)) == (status, wait_s, error, 1)


def scored(csat, **fields):
    made = call(**fields)
    made.note_delivery("qa", Delivery(status="delivered", scores={} if csat is None else {"csat": csat}))
    return made


@pytest.mark.parametrize(
    ("rule", "scores", "verdict"),
    [
        ("avg>=4", [5, 3], "pass"),
        ("avg>=4", [4, 3], "fail"),
        ("avg>=4", [None, None], "inconclusive"),
        ("avg>=4", [5, None], "inconclusive"),
        ("avg>=4", [3, None], "inconclusive"),
        ("min>=4", [3, None], "fail"),
        ("avg>=4", [5] * 9 + [None], "pass"),
    ],
)
def test_a_threshold_on_a_score_is_judged_only_if_enough_of_them_came(rule, scores, verdict):
    for plan in (
        plan_of(len(scores), thresholds={"backend.csat": rule}),
        plan_of(len(scores), {"backend.qa.csat": rule}),
    ):
        result = conclude(plan, list(map(scored, scores)))
        assert (result.verdict, any("in time" in each for each in result.warnings)) == (verdict, None in scores)


def test_the_score_of_a_call_that_was_not_measured_does_not_count():
    calls = [scored(5)] * 9 + [scored(1, verdict="inconclusive", counted=False)]
    result = conclude(plan_of(10, {"backend.csat": "min>=4"}), calls)
    assert (result.verdict, result.metrics["backend.csat"].count) == ("pass", 9)


def test_two_backends_scores_of_one_name_are_both_kept_and_both_judged():
    both = scored(5)
    both.note_delivery("zed", Delivery(status="delivered", scores={"csat": 2}))
    assert both.backend_scores == {"csat": 5, "zed.csat": 2}
    assert conclude(plan_of(1, {"backend.csat": "min>=4"}), [both]).verdict == "fail"
    assert conclude(plan_of(1, {"backend.qa.csat": "min>=4"}), [both]).verdict == "pass"


@pytest.mark.parametrize(
    ("wanted", "slow", "waits"),
    [
        ("csat", {"status": "retrying"}, True),
        ("csat", {"status": "delivered", "awaits_scores": True, "scores": {"other": 1}}, True),
        ("csat", {"status": "delivered", "awaits_scores": True, "scores": {"csat": 1}}, False),
        ("csat", {"status": "failed"}, False),
        ("quick.csat", {"status": "retrying"}, False),
        ("slow.csat", {"status": "retrying"}, True),
    ],
)
def test_a_quick_backends_score_does_not_end_the_wait_for_a_slow_ones(wanted, slow, waits):
    deliveries = {"quick": Delivery(status="delivered", scores={"csat": 5}), "slow": Delivery(**slow)}
    assert may_yet_get_a_score([f"backend.{wanted}"], deliveries) == waits
