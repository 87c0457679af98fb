"""Which of Twilio's recordings is fetched, and from where. The mock follows its docs, and proves our side alone."""

import asyncio
import json

import pytest

from simulator.replays.platforms import fetch
from simulator.spec.errors import InputError
from tests.support.http_server import http_server

ACCOUNT = "/2010-04-01/Accounts/AC1"
RECORDING = {"sid": "RE1", "call_sid": "CA1", "channels": 2, "status": "completed", "duration": "12"}


@pytest.fixture(scope="module")
def server():
    def answer(request):
        page = made.pages.get(request.path, 404)
        return (page, b"", {}) if isinstance(page, int) else (200, json.dumps(page).encode(), {})

    with http_server(answer) as made:
        yield made


@pytest.fixture
def fetched(server, monkeypatch, tmp_path):
    """Gives what the file holds, which is its recording's name, and the agent's channel."""
    for name, value in {"BASE_URL": server.url, "ACCOUNT_SID": "AC1", "AUTH_TOKEN": "hush-0123456789"}.items():
        monkeypatch.setenv(f"TWILIO_{name}", value)

    def fetched(source, *recordings, pages=None):
        server.requests.clear()
        server.pages = {
            f"{ACCOUNT}/Calls/CA1.json": {"direction": "inbound"},
            f"{ACCOUNT}/Calls/CA1/Recordings.json": {"recordings": recordings},
            f"{ACCOUNT}/Conferences/CF1/Recordings.json": {"recordings": recordings},
            f"{ACCOUNT}/Calls/CA2.json": {"direction": "outbound-dial", "parent_call_sid": "CA1"},
            f"{ACCOUNT}/Calls/CA2/Recordings.json": {"recordings": []},
            **{f"{ACCOUNT}/Recordings/{each['sid']}.json": each for each in recordings},
            **{f"{ACCOUNT}/Recordings/{each['sid']}.wav?RequestedChannels=2": each["sid"] for each in recordings},
            **(pages or {}),
        }
        found = asyncio.run(fetch(source, tmp_path))
        return json.loads(found.recording.read_text()), found.agent_channel

    return fetched


def test_both_channels_are_asked_for_though_the_recording_was_ordered_as_mono(fetched):
    assert fetched("twilio:RE1", RECORDING | {"channels": 1}) == ("RE1", "right")


@pytest.mark.parametrize(
    "other", [{"status": "absent"}, {"status": "in-progress"}, {"source": "RecordVerb"}, {"duration": "3"}]
)
def test_of_a_calls_recordings_the_longest_usable_one_is_taken(fetched, other):
    assert fetched("twilio:CA1", RECORDING | {"sid": "RE2", "duration": "99"} | other, RECORDING)[0] == "RE1"


def test_a_child_calls_recording_is_found_under_its_parent(fetched):
    assert fetched("twilio:CA2", RECORDING) == ("RE1", "right")


@pytest.mark.parametrize("call_sid", ["CA1", None])
@pytest.mark.parametrize("source", ["twilio:RE1", "twilio:CF1"])
def test_a_conferences_first_channel_is_not_taken_for_the_caller(fetched, source, call_sid):
    assert fetched(source, RECORDING | {"source": "Conference", "call_sid": call_sid}) == ("RE1", None)


def test_an_outbound_call_does_not_say_which_channel_is_the_agent(fetched):
    outbound = {f"{ACCOUNT}/Calls/CA1.json": {"direction": "outbound-api"}}
    assert fetched("twilio:RE1", RECORDING, pages=outbound) == ("RE1", None)


@pytest.mark.parametrize("suffix", ["", ".mp3"])
def test_a_recordings_url_is_fetched_with_the_login_and_both_channels(fetched, server, suffix):
    media_url = f"{server.url}{ACCOUNT}/Recordings/RE1"
    assert fetched(media_url + suffix, RECORDING | {"media_url": media_url}) == ("RE1", "right")
    assert all(request.headers["Authorization"] for request in server.requests)


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_public_url_of_an_account_that_the_login_cannot_read_is_fetched_as_it_is(fetched, server, status):
    path = "/2010-04-01/Accounts/AC2/Recordings/RE1"
    assert fetched(f"{server.url}{path}.wav", pages={f"{path}.json": status, f"{path}.wav": "open"}) == ("open", None)
    assert server.requests[-1].headers["Authorization"] is None


def test_a_url_needs_no_account_sid_just_because_a_token_is_set(fetched, server, monkeypatch):
    monkeypatch.delenv("TWILIO_ACCOUNT_SID")
    path = f"{ACCOUNT}/Recordings/RE1.wav"
    assert fetched(server.url + path, pages={path: "open"}) == ("open", None)


def test_the_same_path_on_another_host_gets_no_login(fetched):
    with http_server(lambda _: (200, b'"other"', {})) as other:
        assert fetched(f"{other.url}{ACCOUNT}/Recordings/RE1", RECORDING) == ("other", None)
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_external_storage_is_asked_with_no_login(fetched, server):
    stored = RECORDING | {"media_url": f"{server.url}/bucket/RE1"}
    assert fetched("twilio:RE1", stored, pages={"/bucket/RE1": "stored"}) == ("stored", "right")
    assert server.requests[-1].headers["Authorization"] is None
    with pytest.raises(InputError, match=r"private storage, at .*/bucket/RE1"):
        fetched("twilio:RE1", stored, pages={"/bucket/RE1": 403})


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"source": "RecordVerb", "channels": 1}, 400, "only as a mono mix"),
        ({"encryption_details": {"encryption_iv": "8I2h"}}, 200, "is encrypted"),
        ({"status": "processing"}, 404, "no finished recording"),
    ],
)
def test_a_recording_that_cannot_be_used_says_why(fetched, fields, status, words):
    media = {f"{ACCOUNT}/Recordings/RE1.wav?RequestedChannels=2": status}
    with pytest.raises(InputError, match=words):
        fetched("twilio:RE1", RECORDING | fields, pages=media)
