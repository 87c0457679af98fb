"""What a room's target takes, and the token that it joins with."""

import asyncio
import time

import jwt
import pytest

from simulator.spec.errors import InputError
from simulator.transports.base import CallFailed
from simulator.transports.dialer import dial
from tests.unit.test_call_setup import DIALLING, target_of

SECRET = "s" * 32
LIVEKIT, DAILY = "livekit+ws://127.0.0.1:9", "daily+https://127.0.0.1:9/room-1"
KEYS = {"api_key": "key", "api_secret": SECRET}


def token_with(claims=None, **grants):
    return jwt.encode({"sub": "ci", "video": {"room": "lobby", "roomJoin": True, **grants}, **(claims or {})}, SECRET)


def leg_to(url, **options):
    return asyncio.run(dial(target_of(url, **options), DIALLING))


def claims_for(**options):
    return jwt.decode(leg_to(LIVEKIT, **KEYS, **options).settings.token, SECRET, ["HS256"])


def test_a_sip_caller_is_an_inbound_call_unless_it_is_said_to_be_outbound():
    inbound = claims_for(participant_kind="sip", attributes={"sip.phoneNumber": "+15555550123"})
    outbound = claims_for(participant_kind="sip-outbound")
    assert (inbound["kind"], outbound["kind"], inbound["sub"]) == ("sip", "sip", "sip_+15555550123")
    assert inbound["attributes"].keys() - outbound["attributes"].keys() == {"sip.ruleID"}
    assert outbound["attributes"]["sip.callStatus"] == "active"
    assert claims_for()["attributes"] == DIALLING.headers


def test_a_deployment_is_sent_only_when_it_is_named_since_an_older_server_refuses_the_field():
    assert claims_for(agent_name="a")["roomConfig"]["agents"] == [{"agentName": "a"}]
    assert claims_for(deployment="staging")["roomConfig"]["agents"] == [{"deployment": "staging"}]


def test_a_worker_that_does_not_come_may_be_full_or_in_another_deployment():
    advice = leg_to(LIVEKIT, **KEYS, agent_name="a", deployment="staging").settings.if_nobody_joins
    assert 'the deployment "staging"' in advice
    assert "at full capacity" in advice


@pytest.mark.parametrize(
    ("url", "options", "room"),
    [
        (LIVEKIT, {"token": token_with()}, "lobby"),
        (f"{LIVEKIT}?access_token={token_with()}", {}, "lobby"),
        (DAILY, {"token": token_with()}, "room-1"),
        (f"{DAILY}?t={token_with()}", {}, "room-1"),
    ],
)
def test_a_token_is_all_that_an_existing_room_needs_and_it_is_a_credential(monkeypatch, url, options, room):
    for name in ("LIVEKIT_API_KEY", "LIVEKIT_API_SECRET", "LIVEKIT_AGENT_NAME"):
        monkeypatch.setenv(name, "for another target")
    target, leg = target_of(url, **options), leg_to(url, **options)
    assert (leg.settings.token, leg.notes[0].text, target.max_calls) == (token_with(), room, 1)
    assert (leg.settings.room if "daily" in url else leg.settings.shared).call_ids == DIALLING.headers
    assert token_with() in target.credentials
    assert token_with() not in f"{target!r} {leg.settings!r} {target.room_url}"


@pytest.mark.parametrize(
    ("url", "options", "words"),
    [
        (LIVEKIT, {"token": "hush-not-a-token"}, "roomJoin"),
        (LIVEKIT, {"token": token_with(room="")}, "roomJoin"),
        (LIVEKIT, {"token": token_with(agent=True)}, "put the agent out"),
        (LIVEKIT, {"token": token_with(canPublish=False)}, "publish a microphone"),
        (LIVEKIT, {"token": token_with(canPublishSources=["camera"])}, "publish a microphone"),
        (LIVEKIT, {"token": token_with(hidden=True)}, "hidden"),
        (LIVEKIT, {"token": token_with(), "agent_name": "a"}, 'cannot go with "token"'),
        (LIVEKIT, {"token": token_with(), "max_calls": 2}, "hear each other"),
        (LIVEKIT, KEYS | {"agent_identity": "a"}, 'needs a "token"'),
        (LIVEKIT, KEYS | {"deployment": "pr_12"}, "underscore"),
        (DAILY, {"max_calls": 2}, "hear each other"),
        ("daily+https://127.0.0.1:9", {}, "names no room"),
        ("webrtc+http://127.0.0.1:9/api/offer", {"transport": "livekit"}, "/start"),
    ],
)
def test_a_target_that_cannot_work_is_refused_before_it_is_dialled(url, options, words):
    with pytest.raises(InputError, match=words) as refused:
        target_of(url, **options)
    assert options.get("token", "hush") not in str(refused.value)


def test_an_expired_token_is_named_as_such():
    with pytest.raises(CallFailed, match="has expired"):
        leg_to(LIVEKIT, token=token_with({"exp": time.time() - 3600}))
