"""Vapi's and Retell's requests, events and reasons for ending a call. The servers are scripted, and prove our side."""

import asyncio
import json
import typing

import pytest
from aiohttp import web

from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import Dialling
from simulator.transports.dialect import events_in
from simulator.transports.hosted import pipecat_cloud, retell, vapi
from tests.far_ends.line import KEY
from tests.unit.test_call_setup import DIALLING, failure_of, replying, serving, target_of

# Every reason in the vendor's SDK that is not a failure.
NORMAL = {
    "vapi": {
        "agent_hung_up": {
            "assistant-ended-call",
            "assistant-ended-call-with-hangup-task",
            "assistant-ended-call-after-message-spoken",
            "assistant-said-end-call-phrase",
            "silence-timed-out",
            "voicemail",
            "call.ringing.hook-executed-say",
            "call.ending.hook-executed-say",
        },
        "transferred": {
            "assistant-forwarded-call",
            "assistant-request-returned-forwarding-phone-number",
            "call.ringing.hook-executed-transfer",
            "call.ending.hook-executed-transfer",
        },
    },
    "retell": {
        "agent_hung_up": {
            "agent_hangup",
            "user_requested_dnc",
            "user_requested_callback",
            "voicemail_reached",
            "ivr_reached",
            "inactivity",
            "transfer_cancelled",
        },
        "transferred": {"call_transfer", "transfer_bridged"},
    },
}
CLOSED = Ending("agent_hung_up", "The WebSocket closed with code 1000.")
RECIPES = {"vapi": vapi, "retell": retell, "pipecat": pipecat_cloud}
STARTED = {"id": "c1", "call_id": "c1", "access_token": "t", "transport": {"websocketCallUrl": "ws://127.0.0.1:9/"}}


def dialled(url, dialling=DIALLING, started=STARTED, record=None, seen=CLOSED, **options):
    """The request that starts the call, the leg, and a tape that ended as `seen` until the record was read."""
    sent, tape = [], Tape(rate=1000, length=0, ending=seen)

    async def api(request):
        sent.extend([await request.json()] if request.method == "POST" else [])
        return web.json_response(started if request.method == "POST" else record)

    async def dial():
        async with serving(api) as address:
            target = target_of(url, api_key=KEY, base_url=f"http://{address}", **options)
            leg = await RECIPES[target.known_framework].dial(target, dialling)
            if record:
                await leg.explain_the_hang_up(tape)
            return sent[0], leg, tape

    return asyncio.run(dial())


def ending_in_the_record(kind, reason, **more):
    field = {"vapi": "endedReason", "retell": "disconnection_reason"}[kind]
    return dialled(f"{kind}:a", record={field: reason, **more})[2].ending


def said_by(dialect, **message):
    return events_in(dialect, json.dumps(message))


@pytest.mark.parametrize(
    ("kind", "reason", "wanted"),
    [
        (kind, reason, wanted)
        for kind in NORMAL
        for wanted, reasons in NORMAL[kind].items()
        for reason in sorted(reasons)
    ],
)
def test_a_normal_ending_is_the_agents(kind, reason, wanted):
    assert ending_in_the_record(kind, reason).reason == wanted
    if kind == "vapi":
        (ending,) = said_by(vapi.Vapi(16_000), type="status-update", status="ended", endedReason=reason)
        assert ending.reason == wanted


def literals_in(annotation):
    inside = typing.get_args(annotation)
    return {annotation} if isinstance(annotation, str) else {text for each in inside for text in literals_in(each)}


@pytest.mark.parametrize("kind", NORMAL)
def test_every_other_reason_in_the_sdk_is_a_failure(kind):
    types = pytest.importorskip(f"{kind}.types", reason="its SDK is not among our dependencies")
    listed = types.CallEndedReason if kind == "vapi" else types.WebCallResponse.__annotations__["disconnection_reason"]
    found = {}
    for reason in literals_in(listed):
        found.setdefault(RECIPES[kind].REASONS.ending(reason).reason, set()).add(reason)
    assert len(found.pop("connection_lost")) > 20
    assert found == NORMAL[kind]


@pytest.mark.parametrize(
    ("kind", "reason", "words"),
    [
        ("vapi", "exceeded-max-duration", "maxDurationSeconds"),
        ("vapi", "call.start.error-subscription-concurrency-limit-reached", '"max_calls"'),
        ("vapi", "call.start.error-subscription-insufficient-credits", "billing"),
        ("vapi", "call.in-progress.error-transfer-failed", "transfer failed"),
        ("vapi", "call.forwarding.no-answer", "transfer failed"),
        ("vapi", "assistant-join-timed-out", "assistant-join-timed-out"),
        ("vapi", "a-new-reason", "a-new-reason"),
        ("retell", "max_duration_reached", "max_call_duration_ms"),
        ("retell", "no_concurrency_fallback", '"max_calls"'),
        ("retell", "user_declined", "user_declined"),
        ("retell", "call_take_over", "took it over"),
    ],
)
def test_a_failure_or_a_limit_is_no_hang_up_and_says_what_to_do(kind, reason, words):
    ending = ending_in_the_record(kind, reason)
    assert (ending.reason, words in ending.detail) == ("connection_lost", True)


@pytest.mark.parametrize(
    ("kind", "reason", "more", "to"),
    [
        ("vapi", "assistant-forwarded-call", {"destination": {"number": "+15555550142"}}, "+15555550142"),
        ("vapi", "assistant-forwarded-call", {"destination": {"sipUri": "sip:a@example.com"}}, "sip:a@example.com"),
        ("vapi", "assistant-forwarded-call", {"destination": {"number": 7}}, None),
        ("retell", "call_transfer", {"transfer_destination": "+15555550142"}, "+15555550142"),
    ],
)
def test_a_transfer_has_the_destination_in_the_record(kind, reason, more, to):
    assert ending_in_the_record(kind, reason, **more).transferred_to == to


def test_vapis_own_words_on_a_failure_are_quoted():
    assert ending_in_the_record("vapi", "assistant-not-valid", endedMessage="No\nvoice.").detail.endswith("No voice.")


@pytest.mark.parametrize(("kind", "reason"), [("vapi", "customer-ended-call"), ("retell", "user_hangup")])
def test_a_record_that_blames_the_caller_leaves_the_hang_up_in_doubt(kind, reason):
    _, leg, tape = dialled(f"{kind}:a", record={"endedReason": reason, "disconnection_reason": reason})
    assert (tape.ending, "the caller hung up" in tape.line_report.hang_up_doubt) == (CLOSED, True)
    assert "the caller hung up" in leg.notes[-1].text


def test_a_reason_that_came_on_the_line_needs_none_from_the_record():
    (seen,) = said_by(vapi.Vapi(16_000), type="status-update", status="ended", endedReason="assistant-ended-call")
    *_, tape = dialled("vapi:a", record={"endedReason": "customer-ended-call"}, seen=seen)
    assert (tape.ending, tape.line_report.hang_up_doubt) == (seen, "")


def test_an_end_with_no_reason_is_left_to_the_record():
    assert said_by(vapi.Vapi(16_000), type="status-update", status="ended") == [Ending("agent_hung_up")]


@pytest.mark.parametrize(
    ("url", "kind", "more"),
    [
        ("vapi:a", "assistant", {}),
        ("vapi-squad:a", "squad", {"artifactPlan": {"fullMessageHistoryEnabled": True}}),
        ("vapi-workflow:a", "workflow", {}),
    ],
)
def test_each_of_vapis_kinds_gets_its_variables_under_its_own_keys(url, kind, more):
    dialling = Dialling("run", "call", "scenario", checks_tools=True)
    sent, *_ = dialled(url, dialling, variables={"name": "Ada"})
    variables = {"name": "Ada", "ringtest_call": "call", "traceparent": dialling.traceparent}
    del sent["transport"]
    assert sent == {f"{kind}Id": "a", f"{kind}Overrides": {"variableValues": variables, **more}}


def test_a_squads_artifacts_are_left_alone_if_no_check_needs_them():
    assert list(dialled("vapi-squad:a")[0]["squadOverrides"]) == ["variableValues"]


@pytest.mark.parametrize(
    ("url", "said", "words"),
    [
        ("vapi:a", "Couldn't get assistant.", '"vapi-squad:"'),
        ("vapi-squad:a", "Couldn't get squad.", '"vapi:"'),
        ("vapi-workflow:a", ["property workflowId should not exist"], "Move it to a squad"),
    ],
)
def test_an_id_that_vapi_does_not_know_gets_advice(url, said, words):
    async def dial():
        async with serving(replying(400, {"message": said})) as address:
            return await failure_of(vapi.dial(target_of(url, api_key=KEY, base_url=f"http://{address}"), DIALLING))

    assert words in asyncio.run(dial()).detail


def test_a_handoff_and_a_workflows_node_are_noted():
    (handoff,) = said_by(vapi.Vapi(16_000), type="assistant.started", newAssistant={"name": "Pharmacy"})
    (node,) = said_by(vapi.Vapi(16_000), type="workflow.node.started", node={"name": "refill"})
    assert (handoff.text, node.text) == ('The assistant "Pharmacy" has the call.', 'The workflow is at "refill".')


@pytest.mark.parametrize("url", ["retell:a", "pipecat-cloud:a"])
def test_the_users_ice_servers_come_before_the_platforms(url):
    theirs = [{"urls": "stun:127.0.0.1:2"}]
    started = {"transport": "gateway", "ice_servers": theirs, "sessionId": "s1", "iceConfig": {"iceServers": theirs}}
    _, leg, _ = dialled(url, started=STARTED | started, ice_servers=["stun:127.0.0.1:1"])
    assert [each.urls for each in leg.settings.ice_servers] == [["stun:127.0.0.1:1"], ["stun:127.0.0.1:2"]]


@pytest.mark.parametrize(
    ("message", "events"),
    [
        ({"type": "status", "state": "ended"}, [Ending("agent_hung_up")]),
        (
            {"type": "status", "state": "replaced"},
            [Ending("connection_lost", "Retell gave the call to another client.")],
        ),
        ({"type": "status", "state": "connected"}, []),
        ({"event_type": "agent_start_talking"}, [Note("agent_state", "speaking")]),
        ({"event_type": "agent_stop_talking"}, [Note("agent_state", "listening")]),
    ],
)
def test_retells_control_channel_is_read_as_its_sdk_reads_it(message, events):
    assert said_by(retell.RetellControl(), **message) == events
