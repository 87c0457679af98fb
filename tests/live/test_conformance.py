"""One suite that every transport passes. The far ends are ours, and tests/far_ends says what each stands in for.

The calls are placed together, once, and each test reads its own. Exact figures belong to `ringtest calibrate`.
A plugin's transport takes it too: see tests/far_ends/plugin.py.
"""

import json
import os
import subprocess
import sys

import pytest
from filelock import FileLock

from simulator.transports.base import Dialling
from tests.far_ends import plugin
from tests.far_ends.targets import FAKE_DAILY, ON_DAILY, ON_LIVEKIT, ON_WEBRTC, QUEUED_MS, ROOT
from tests.support.conformance import KEYS, KILLED, ROWS_BY_CASE
from tests.support.packages import EXAMPLE_PLUGIN, unpack_wheel

ROWS = ROWS_BY_CASE["healthy"]
PLUGIN = plugin.FAR_END
KEYS_AS_EVENTS = (
    "sip",
    "audiosocket",
    "twilio",
    "twilio-twiml",
    "telnyx",
    "plivo",
    "exotel",
    "vonage",
    "genesys",
    "pipecat",
    "webrtc",
    "livekit",
    "livekit-room",
    "pipecat-livekit",
    "pipecat-cloud",
    *ON_DAILY,
    *([PLUGIN.NAME] if PLUGIN.SENDS_KEYS else []),
)
SPEECH_MODELS = ("openai", "gemini", "grok", "nova-sonic")
IN_AN_SDK = (*ON_LIVEKIT, *ON_DAILY)

pytestmark = pytest.mark.timeout(600)
built_in_only = pytest.mark.skipif(bool(plugin.CHOSEN_FILE), reason="it is about a built-in transport")


def environment_in(folder):
    """An author has installed their own plugin. The example is built here, so that its real metadata declares it."""
    if plugin.CHOSEN_FILE:
        return os.environ | {"RINGTEST_FAR_END": str(plugin.FILE)}
    example = unpack_wheel(EXAMPLE_PLUGIN, folder / "site-packages")
    return os.environ | {"PYTHONPATH": os.pathsep.join([FAKE_DAILY["PYTHONPATH"], str(example)])}


@pytest.fixture(scope="module")
def folder(shared_folder, in_namespace):
    folder = shared_folder / "conformance"
    with FileLock(shared_folder / "conformance.lock"):
        if not folder.exists():
            folder.mkdir()
            with (folder / "ringtest.log").open("w") as log:
                command = [*in_namespace, sys.executable, "-m", "tests.support.conformance", folder]
                subprocess.run(command, cwd=ROOT, env=environment_in(folder), stdout=log, stderr=log)
    assert (folder / "found.json").exists(), (folder / "ringtest.log").read_text()
    return folder


@pytest.fixture(scope="module")
def calls(folder):
    return json.loads((folder / "found.json").read_text())


def values(call, metric):
    return [sample["value"] for sample in call["samples"] if sample["metric"] == metric]


def ids_of(call):
    return Dialling("", call["id"], "").headers


def words_for(row, case, ours):
    """What the message must hold. A plugin's far end gives its own."""
    return PLUGIN.ERRORS[case] if row == PLUGIN.NAME else ours


def assert_error(call, end_reason, words):
    assert (call["verdict"], call["end_reason"], call["samples"]) == ("error", end_reason, []), call["findings"]
    (finding,) = call["findings"]
    assert finding["blame"] != "agent"
    assert words in finding["message"]


@pytest.mark.parametrize("row", ROWS)
def test_one_scenario_gives_the_same_figures(calls, row):
    call = calls[f"{row}/healthy"]
    assert (call["verdict"], call["end_reason"]) == ("pass", "caller_hung_up"), call["findings"]
    assert [event["outcome"] for event in call["events"]] == ["answered", "yielded", "yielded", None]
    replies = values(call, "response_latency_ms") + values(call, "recovery_latency_ms")
    assert replies == pytest.approx([613, 613], abs=100)
    assert values(call, "stop_latency_ms") == pytest.approx([307, 307], abs=100)


@pytest.mark.parametrize(("row", "case"), [(row, case) for case in ("healthy", "tones") for row in ROWS_BY_CASE[case]])
def test_keys_arrive_once_as_events_or_as_tones(calls, row, case):
    seen = calls[f"{row}/{case}"]["seen"]
    as_events = case == "healthy" and row in KEYS_AS_EVENTS
    assert (seen["keys_as_events"], seen["keys_as_tones"]) == ((KEYS, "") if as_events else ("", KEYS))


@pytest.mark.parametrize("row", [row for row in ROWS if row != "bland"])
def test_a_result_names_the_call_as_the_far_end_knows_it(calls, row):
    known_as = [event["text"] for event in calls[f"{row}/healthy"]["line_events"] if event["kind"] == "call_id"]
    assert known_as
    assert "***" not in known_as[0]


@pytest.mark.parametrize("case", ["healthy", "cancelled"])
@pytest.mark.parametrize("row", ROWS)
def test_the_far_end_is_told_that_we_hang_up(calls, row, case):
    call = calls[f"{row}/{case}"]
    assert (call["end_reason"], call["seen"]["hung_up"]) == (
        "cancelled" if case == "cancelled" else "caller_hung_up",
        True,
    )


@pytest.mark.parametrize(
    ("row", "case"), [(row, case) for case in ("killed", "killed-ringing", "killed-page") for row in KILLED[case]]
)
def test_the_calls_of_a_killed_run_are_hung_up(calls, row, case):
    seen = calls[f"{row}/{case}"]["seen"]
    assert (seen["hung_up"], seen.get("stopped", False)) == (True, row in ("vapi", "retell-livekit"))


@pytest.mark.parametrize("row", KILLED["media-killed"])
def test_the_calls_of_a_killed_media_process_are_hung_up(calls, row):
    sign = {"ws": "closed", "audiosocket": "closed", "vapi": "stopped", "retell-livekit": "stopped"}.get(row, "hung_up")
    assert calls[f"{row}/media-killed"]["seen"][sign]


@pytest.mark.parametrize("row", ROWS)
def test_an_early_hang_up_is_the_agents_fault_unless_it_is_a_bare_model(calls, row):
    call = calls[f"{row}/hangs-up"]
    wanted = ("error", "connection_lost") if row in SPEECH_MODELS else ("fail", "agent_hung_up")
    assert (call["verdict"], call["end_reason"]) == wanted, call["findings"]


@pytest.mark.parametrize(
    ("row", "case"), [(row, case) for case in ("refused", "limited") for row in ROWS_BY_CASE[case]]
)
def test_a_refusal_gives_its_status(calls, row, case):
    over_sip = {"refused": "403", "limited": "486"}
    over_http = {"refused": "401. Check the target's credentials", "limited": "429. It limits calls"}
    over_http |= {"refused": "403. Check the target's credentials"} if row == "nova-sonic" else {}
    over_http |= {"refused": "401", "limited": "429"} if row == "daily" else {}  # in the words of its SDK
    over_http |= {"refused": "may not know the UUID"} if row == "audiosocket" else {}
    words = words_for(row, case, (over_sip if row == "sip" else over_http)[case])
    assert_error(calls[f"{row}/{case}"], "rejected", words)


@pytest.mark.parametrize("row", ROWS_BY_CASE["absent"])
def test_an_agent_that_never_comes_is_no_answer(calls, row):
    assert_error(calls[f"{row}/absent"], "no_answer", words_for(row, "absent", "4 s"))


@pytest.mark.parametrize("row", ROWS_BY_CASE["dropped"])
def test_a_broken_connection_is_not_a_silent_agent(calls, row):
    words = dict.fromkeys(ON_LIVEKIT, "link") | dict.fromkeys(ON_WEBRTC, "stopped answering")
    words |= dict.fromkeys(ON_DAILY, "lost") | {"browser": "over WebRTC, broke"}
    assert_error(
        calls[f"{row}/dropped"], "connection_lost", words_for(row, "dropped", words.get(row, "without a goodbye"))
    )


@pytest.mark.parametrize("row", [row for row in ROWS_BY_CASE["garbled"] if row not in IN_AN_SDK])
def test_a_malformed_message_ends_the_call(calls, row):
    words = "opcode" if row == "ws" else "not valid Opus" if row in ON_WEBRTC else "malformed message"
    assert_error(calls[f"{row}/garbled"], "connection_lost", words_for(row, "garbled", words))


@built_in_only
@pytest.mark.parametrize("row", IN_AN_SDK)
def test_a_crash_inside_an_sdk_ends_that_call_alone(calls, row):
    assert_error(calls[f"{row}/garbled"], "worker_lost", "probably crashed")


@pytest.mark.parametrize("row", ROWS_BY_CASE["no-path"])
def test_an_ice_failure_says_what_to_set(calls, row):
    assert_error(calls[f"{row}/no-path"], "unreachable", "ice_servers")


@pytest.mark.parametrize("row", ROWS_BY_CASE["empty"])
def test_a_connection_that_no_agent_comes_on_is_no_answer(calls, row):
    assert_error(calls[f"{row}/empty"], "no_answer", "no agent came")


@built_in_only
def test_a_key_does_not_follow_a_redirect_and_an_odd_reply_ends_one_call(calls):
    for row in ROWS_BY_CASE["redirected"]:
        assert_error(calls[f"{row}/redirected"], "rejected", "redirects to localhost")
    assert_error(calls["pipecat-cloud/odd-reply"], "rejected", "unusable")


def test_no_secret_reaches_a_result_a_tape_or_the_log(folder, calls):
    if not plugin.CHOSEN_FILE:
        assert "provided: Bearer ***" in calls["vapi/refused"]["findings"][0]["message"]  # so the far end did quote it
    secrets = ("hush-", "eyJ", *PLUGIN.SECRETS)
    written = [folder / "found.json", folder / "ringtest.log", *folder.glob("**/tape.json")]
    assert [file for file in written if any(secret in file.read_text() for secret in secrets)] == []


@built_in_only
def test_an_audiosocket_server_gets_the_calls_trace_id_as_its_uuid(calls):
    call = calls["audiosocket/healthy"]
    assert call["seen"]["uuid"].replace("-", "") == ids_of(call)["traceparent"].split("-")[1]


@built_in_only
def test_twilio_passes_the_parameters_of_the_target_and_of_the_twiml(calls):
    for row, given in (("twilio", {"plan": "gold"}), ("twilio-twiml", {"from": "+15555550123"})):
        call = calls[f"{row}/healthy"]
        assert call["seen"]["start"]["customParameters"] == given | ids_of(call)


@built_in_only
def test_a_carrier_passes_what_its_webhook_gave_and_the_calls_ids(calls):
    for row in ("plivo", "exotel", "vonage", "genesys"):
        call = calls[f"{row}/healthy"]
        assert call["seen"]["parameters"] == {"plan": "gold"} | ids_of(call)
        assert [event["kind"] for event in call["line_events"]].count("clear") == 2


@built_in_only
def test_genesys_reports_each_playback_and_closes_once_it_is_answered(calls):
    seen = calls["genesys/healthy"]["seen"]["types"]
    playback = [each for each in seen if each.startswith("playback")]
    assert playback[:6] == ["playback_started", "playback_completed"] * 3
    assert (seen[0], "ping" in seen, seen[-1]) == ("open", True, "close")


@built_in_only
def test_livekit_dispatches_as_told_and_states_its_bound(calls):
    call = calls["livekit/healthy"]
    joined = call["seen"]["joined"]
    assert (joined["metadata"], joined["kind"]) == ('{"plan": "gold"}', 3)
    assert joined["attributes"].items() > ({"tier": "1", "sip.ruleID": "SDR_ringtest"} | ids_of(call)).items()
    assert calls["livekit-room/healthy"]["seen"]["attributes"] == ids_of(calls["livekit-room/healthy"])
    bound_ms = call["health"]["line_uncertainty_ms"]
    assert all(s["uncertainty_ms"] >= bound_ms > 0 for s in call["samples"] if s["metric"] == "stop_latency_ms")
    assert calls["webrtc/healthy"]["health"]["line_uncertainty_ms"] == 0


@built_in_only
@pytest.mark.parametrize("row", ["openai", "grok"])
def test_a_realtime_model_is_told_how_much_of_its_reply_was_heard(calls, row):
    assert calls[f"{row}/healthy"]["seen"]["truncated"]["audio_end_ms"] == pytest.approx(709 + 307, abs=150)


@built_in_only
def test_a_page_gets_the_calls_id_and_each_figure_is_within_the_stated_bound(calls):
    call = calls["browser/healthy"]
    assert call["seen"]["call"] == call["id"]
    stops = [each for each in call["samples"] if each["metric"] == "stop_latency_ms"]
    assert [abs(each["value"] - 307) <= each["uncertainty_ms"] for each in stops] == [True, True]
    assert "Chromium's own delay was" in str(call["line_events"])


@built_in_only
def test_a_widget_in_another_sites_frame_is_heard_and_is_not_sent_our_key(calls):
    call = calls["browser-socket/in-a-frame"]
    assert (call["verdict"], call["seen"]["hung_up"], call["seen"]["keys_as_tones"]) == ("pass", True, KEYS)
    assert values(call, "stop_latency_ms") == pytest.approx([307 + QUEUED_MS["browser-socket"]] * 2, abs=100)


@built_in_only
def test_a_page_that_cannot_be_called_says_why(calls):
    assert_error(calls["browser/unclicked"], "no_answer", 'under "click". Its buttons are: "Start call".')
    assert_error(calls["browser/unclicked"], "no_answer", "A request to 127.0.0.1 failed: HTTP 404.")
    assert_error(calls["browser/own-voice"], "simulator_error", "speech synthesis")


@built_in_only
def test_retells_own_failure_is_not_the_agents_hang_up(calls):
    assert_error(calls["retell/fails"], "connection_lost", "error_asr")


@built_in_only
def test_vapis_transfer_has_its_destination_from_the_record(calls):
    call = calls["vapi-squad/transfers"]
    assert (call["end_reason"], call["transferred_to"]) == ("transferred", "+15555550142")


@built_in_only
def test_retell_is_told_to_stop_a_call_that_we_could_not_leave(calls):
    assert [calls[f"retell-livekit/{case}"]["seen"].get("stopped") for case in ("healthy", "garbled")] == [None, True]


@built_in_only
@pytest.mark.parametrize(
    ("case", "end_reason", "words"),
    [
        ("busy", "rejected", "was busy"),
        ("busy-and-no-callbacks", "rejected", "was busy"),
        ("bad-number", "unreachable", '"failed"'),
        ("forged", "unreachable", "signature did not match"),
        ("trial", "rejected", "Upgrade the account"),
    ],
)
def test_a_phone_call_that_is_not_put_through_says_why(calls, case, end_reason, words):
    assert_error(calls[f"tel/{case}"], end_reason, words)


@built_in_only
@pytest.mark.parametrize("case", ["rings-on", "media-killed-ringing", "slow-to-create", "dropped", "garbled"])
def test_a_phone_call_is_always_hung_up(calls, case):
    assert calls[f"tel/{case}"]["seen"]["hung_up"]
