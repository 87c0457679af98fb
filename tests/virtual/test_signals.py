"""What an agent does beside speaking: it holds, transfers, and presses keys."""

import numpy as np
import pytest

from simulator.audio.dsp.dtmf import tones
from simulator.audio.samples import to_pcm
from simulator.tape.tape import Ending, LineReport
from tests.support.line import Trouble
from tests.support.virtual import VirtualWire, behaviour_of, place_call

LINE = {"say": "Good morning."}
HUMAN = "sip:+15555550123@pbx.example.com:5060;user=phone"
TRANSFER = Ending("transferred", transferred_to=HUMAN)


def call_mute_agent(folder, steps, agent=None, **options):
    agent = agent or behaviour_of(options.get("rate", 8000), faults=["no-greeting", "never-replies"])
    return place_call(folder, steps, agent, greeting="none", **options)


@pytest.mark.parametrize(
    ("wanted", "verdict"),
    [
        (True, "pass"),
        ("tel:+1-555-555-0123", "pass"),
        ("sip:+15555550123@PBX.example.com", "pass"),
        ("sip:+15555550123@pbx.example.com:5070", "fail"),
        ("sip:+15555550123@other.example.com", "fail"),
        ("5555550123", "fail"),
    ],
)
def test_an_expected_transfer_is_a_reply_and_must_go_to_the_right_place(tmp_path, wanted, verdict):
    call = call_mute_agent(tmp_path, [LINE, {"expect": {"transfer": wanted}}], news={3000: TRANSFER})
    assert (call.score.verdict, call.score.end_reason, call.score.transferred_to) == (verdict, "transferred", HUMAN)
    assert (call.values("answered"), call.values("response_latency_ms")) == ([1], [])


@pytest.mark.parametrize(
    ("steps", "ending", "message"),
    [
        ([LINE], TRANSFER, "Transferred the call without a reply"),
        ([LINE | {"reply": False}, {"wait": "5s"}, LINE], TRANSFER, "Transferred the call before the caller had said"),
        ([{"expect": {"hangup": True}}], TRANSFER, "Expected a hang-up, and it transferred"),
        ([{"expect": {"transfer": True}}], Ending("agent_hung_up"), "Expected a transfer, and it hung up"),
        ([{"expect": {"transfer": True}, "timeout": "1s"}], TRANSFER, "no REFER had come 1.0 s"),
    ],
)
def test_a_transfer_that_is_unexpected_or_missing_fails(tmp_path, steps, ending, message):
    call = call_mute_agent(tmp_path, steps, news={3000: ending}, turn_gap="5s")
    assert call.score.verdict == "fail"
    assert message in call.messages


@pytest.mark.parametrize(
    ("check", "to", "verdict"),
    [
        ({"transfer": True}, None, "pass"),
        ({"transfer": "+15555550123"}, "+15555550123", "pass"),
        ({"transfer": "+15555550124"}, "+15555550123", "fail"),
        ({"transfer": "+15555550123"}, None, "inconclusive"),
        ({"hangup": True}, None, "fail"),
    ],
)
def test_a_transfer_that_a_platform_reports_is_judged_as_far_as_it_says(tmp_path, check, to, verdict):
    news = {3000: Ending("transferred", transferred_to=to)}
    call = call_mute_agent(tmp_path, [LINE, {"expect": check}], rate=16_000, news=news)
    assert (call.tape.is_sip, call.score.verdict) == (False, verdict)


@pytest.mark.parametrize("check", [{"transfer": True}, {"dtmf": "1"}])
def test_what_a_line_cannot_show_is_not_blamed_on_the_agent(tmp_path, check):
    assert call_mute_agent(tmp_path, [{"expect": check, "timeout": "1s"}], rate=16_000).score.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("keys", "verdict"), [("12#", "pass"), ("12", "fail"), ("122#", "fail"), ("12#4", "fail"), ("", "fail")]
)
def test_keys_are_a_reply_and_must_be_exactly_those_expected(tmp_path, keys, verdict):
    news = {2000 + 700 * index: key for index, key in enumerate(keys)}
    call = call_mute_agent(tmp_path, [LINE, {"expect": {"dtmf": "12#"}}], news=news)
    assert (call.score.verdict, call.outcomes[0]) == (verdict, "answered" if keys else "unanswered")
    assert "".join(press.key for press in call.score.agent_keys) == keys
    if verdict == "pass":
        assert call.score.duration_ms == pytest.approx(3400 + 100 + 1500, abs=40)


def test_keys_that_nobody_expects_answer_nothing(tmp_path):
    assert call_mute_agent(tmp_path, [LINE | {"timeout": "2s"}], news={2000: "1"}).outcomes == ["unanswered"]


@pytest.mark.parametrize(("rate", "news"), [(16_000, {}), (8000, {}), (8000, {2000: "4", 2200: "4"})])
def test_keys_as_tones_are_heard_and_a_key_sent_both_ways_counts_once(tmp_path, rate, news):
    agent, track = behaviour_of(rate), to_pcm(np.pad(tones("44", rate), (2 * rate, 20 * rate)))
    exchange = agent.exchange
    agent.exchange = lambda frame: track[agent.position :][: len(exchange(frame))]
    call = call_mute_agent(
        tmp_path, [LINE | {"timeout": "3s"}, {"expect": {"dtmf": "44"}, "timeout": "1s"}], agent, rate=rate, news=news
    )
    assert call.score.verdict == "pass", call.messages
    assert [press.at_ms for press in call.score.agent_keys] == pytest.approx([2000, 2200], abs=10)


def test_speech_holds_no_keys(tmp_path):
    call = place_call(tmp_path, [LINE, {"expect": {"dtmf": "1"}, "timeout": "1s"}])
    assert (call.score.agent_keys, call.score.verdict) == ([], "fail")


def test_the_caller_waits_for_a_hold_to_end(tmp_path):
    call = place_call(tmp_path, [LINE], news={4000: "hold", 9000: "resume"})
    assert (call.score.verdict, call.score.events[0].start_ms) == ("pass", 9000 + 1500)


@pytest.mark.parametrize(("timeout", "verdict"), [("10s", "inconclusive"), ("30s", "pass")])
def test_a_line_that_the_agent_could_not_hear_is_not_held_against_it(tmp_path, timeout, verdict):
    steps = [LINE | {"timeout": timeout}, {"expect": {"silence": "500ms"}}]
    call = place_call(tmp_path, steps, news={4000: "hold", 20_000: "resume"})
    assert (call.score.verdict, "on hold" in call.messages) == (verdict, verdict != "pass")


def test_a_fault_before_a_hold_still_fails(tmp_path):
    call = call_mute_agent(tmp_path, [LINE | {"timeout": "1s"}, LINE], news={2000: "hold"})
    assert (call.score.verdict, call.values("answered")) == ("fail", [0])


def test_what_is_played_on_hold_is_no_reply(tmp_path):
    """The agent's own reply stands in for an announcement."""
    call = place_call(tmp_path, [LINE], behaviour_of(faults=["no-greeting"]), greeting="none", news={1200: "hold"})
    assert (call.score.verdict, call.outcomes, call.score.agent_speech) == ("inconclusive", ["unanswered"], [])


@pytest.mark.parametrize(("keys", "verdict"), [("1#", "inconclusive"), ("13#", "fail")])
def test_a_key_that_the_line_may_have_lost_is_not_held_against_the_agent(tmp_path, keys, verdict):
    news = {500 + 300 * index: key for index, key in enumerate(keys)}
    call = call_mute_agent(
        tmp_path, [{"expect": {"dtmf": "12#"}, "timeout": "3s"}], news=news, trouble=Trouble(loss=0.5)
    )
    assert call.score.verdict == verdict


@pytest.mark.parametrize(
    ("report", "faults", "verdict"),
    [
        (LineReport(excuse="But."), ["never-replies"], "inconclusive"),
        (LineReport(excuse="But."), [], "pass"),
        (LineReport(doubt="Unheard."), [], "inconclusive"),
    ],
)
def test_what_the_line_reports_keeps_a_verdict_from_being_wrong(tmp_path, monkeypatch, report, faults, verdict):
    monkeypatch.setattr(VirtualWire, "report", report)
    assert place_call(tmp_path, [LINE | {"timeout": "2s"}], behaviour_of(faults=faults)).score.verdict == verdict
